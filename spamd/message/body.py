# cython: language_level=3, binding=False
"""Streams a body in chunks that do not depend on how it was sent or stored."""

from binascii import a2b_qp
from collections.abc import Iterable, Iterator

import cython
from cython import Py_ssize_t, p_const_uchar, p_uchar, uchar
from cython.cimports.libc.string import memchr, memcmp, memcpy

from spamd.message.pauses import pause

CHUNK = cython.declare(Py_ssize_t, 64 * 1024)

ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
SEXTETS = cython.declare(bytes, bytes(ALPHABET.find(byte) % 256 for byte in range(256)))


def plain_chunks(message: bytes, start: Py_ssize_t, end: Py_ssize_t) -> Iterator[bytes]:
    """That range with LF line ends, no white space at the end of a line, and no `>From` quoting.

    A bare CR becomes a space, as it may on the wire.
    """
    lines = PlainLines(message, start, end)
    while lines.at < lines.end:
        pause()
        yield lines.read().replace(b"\r", b" ")


def plain_ending(message: bytes, start: Py_ssize_t, size: Py_ssize_t) -> bytes:
    """The last so many bytes after `start`, not counting white space, controls or `>`."""
    data = cython.cast(p_const_uchar, message)
    buffer = bytearray(size)
    out = cython.cast(p_uchar, buffer)
    room: Py_ssize_t = size
    at: Py_ssize_t = len(message)
    while room and at > max(start, 0):
        at -= 1
        if at & (CHUNK - 1) == 0:
            pause()
        if data[at] > ord(" ") and data[at] != ord(">"):
            room -= 1
            out[room] = data[at]
    return out[room:size]


def decoded_chunks(message: bytes, start: int, end: int, encoding: bytes) -> Iterator[bytes]:
    """That range with its transfer encoding undone."""
    chunks = plain_chunks(message, start, end)
    if encoding == b"base64":
        return map(Base64().decode, chunks)
    if encoding == b"quoted-printable":
        return unquoted(chunks)
    return chunks


def unquoted(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        data = held + chunk
        escape = data.find(b"=", -2)
        whole = escape if escape >= 0 and len(chunk) == CHUNK else len(data)
        held = data[whole:]
        yield a2b_qp(data[:whole])
    if held:
        yield a2b_qp(held)


@cython.final
@cython.cclass
class PlainLines:
    message: bytes
    at: Py_ssize_t
    text_end: Py_ssize_t  # of the line that is being copied, less the white space at its end
    line_end: Py_ssize_t
    end: Py_ssize_t

    def __init__(self, message: bytes, start: Py_ssize_t, end: Py_ssize_t) -> None:
        if not 0 <= start <= end <= len(message):
            raise IndexError("the range is not within the message")
        self.message = message
        self.end = stripped_end(cython.cast(p_const_uchar, message), start, end)
        self.enter_line(start)

    @cython.cfunc
    def enter_line(self, start: Py_ssize_t) -> cython.void:
        data = cython.cast(p_const_uchar, self.message)
        found = cython.cast(p_const_uchar, memchr(data + start, ord("\n"), self.end - start))
        self.line_end = found - data if found else self.end
        self.text_end = stripped_end(data, start, self.line_end)
        at: Py_ssize_t = start
        while at < self.text_end and data[at] == ord(">"):
            at += 1
        quoted = at > start and self.text_end - at >= 4 and memcmp(data + at, b"From", 4) == 0
        self.at = at if quoted else start

    @cython.cfunc
    def read(self) -> bytes:
        data = cython.cast(p_const_uchar, self.message)
        room: Py_ssize_t = min(CHUNK, self.end - self.at)
        buffer = bytearray(room)
        out = cython.cast(p_uchar, buffer)
        size: Py_ssize_t = 0
        while size < room and self.at < self.end:
            count: Py_ssize_t = min(self.text_end - self.at, room - size)
            memcpy(out + size, data + self.at, count)
            size += count
            self.at += count
            if size < room and self.line_end < self.end:
                out[size] = ord("\n")
                size += 1
                self.enter_line(self.line_end + 1)
        return out[:size]


@cython.cfunc
@cython.exceptval(-1)
def stripped_end(data: p_const_uchar, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    while end > start and data[end - 1] in b" \t\r\n":
        end -= 1
        if end & (CHUNK - 1) == 0:
            pause()
    return end


@cython.final
@cython.cclass
class Base64:
    """Decodes as mail readers do; `binascii` raises on missing padding and stops at any other."""

    bits: cython.uint
    bit_count: cython.int
    padded: cython.bint
    ended: cython.bint  # by text after the padding, such as the footer of a mailing list

    def decode(self, chunk: bytes) -> bytes:
        data = cython.cast(p_const_uchar, chunk)
        sextets = cython.cast(p_const_uchar, SEXTETS)
        buffer = bytearray(len(chunk))
        out = cython.cast(p_uchar, buffer)
        size: Py_ssize_t = 0
        bits: cython.uint = self.bits
        bit_count: cython.int = self.bit_count
        at: Py_ssize_t
        for at in range(0 if self.ended else len(chunk)):
            sextet: uchar = sextets[data[at]]
            if sextet < 64:
                bits = bits << 6 | sextet
                bit_count += 6
                if bit_count >= 8:
                    bit_count -= 8
                    out[size] = bits >> bit_count & 0xFF
                    size += 1
            elif data[at] == ord("="):
                bit_count = 0
                self.padded = True
            elif self.padded and data[at] != ord("\n"):
                self.ended = True
                break
        self.bits, self.bit_count = bits, bit_count
        return out[:size]
