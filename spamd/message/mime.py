# cython: language_level=3, binding=False
"""Lists the parts of a message in one pass, with no recursion and no copy of any body."""

import cython
from cython import Py_ssize_t, p_const_uchar
from cython.cimports.libc.string import memchr

from spamd.message import budgets
from spamd.message.charsets import UNKNOWN, codec_for
from spamd.message.excerpts import excerpt
from spamd.message.header import fields, first_values, split_header
from spamd.message.pauses import pause
from spamd.message.sources import source_of
from spamd.message.values import parameters

PART_FIELDS = (b"content-type", b"content-transfer-encoding", b"content-disposition", b"subject")
ENCODINGS = (b"base64", b"quoted-printable")
MESSAGES = (b"message/rfc822", b"message/global")
LONGEST_DELIMITER = cython.declare(Py_ssize_t, 1000)  # RFC 2046 allows 74 bytes
LONGEST_TYPE = cython.declare(Py_ssize_t, 100)
SIGNATURE_BYTES = cython.declare(Py_ssize_t, 16)  # of base64; they tell a file's format
PAUSE_LINES = cython.declare(Py_ssize_t, 128)


@cython.final
@cython.cclass
class Part:
    """What a header says of its body, and where that lies in the message."""

    kind = cython.declare(bytes, visibility="readonly")  # such as b"text/html"
    encoding = cython.declare(bytes, visibility="readonly")  # one of ENCODINGS, or empty
    codec = cython.declare(str, visibility="readonly")
    name = cython.declare(bytes, visibility="readonly")  # may hold encoded words
    subject = cython.declare(bytes, visibility="readonly")  # likewise
    boundary: bytes
    parameter_bytes: Py_ssize_t
    message: bytes
    start: Py_ssize_t
    end: Py_ssize_t

    def __init__(
        self, message: bytes, start: Py_ssize_t, default_kind: bytes, room: Py_ssize_t
    ) -> None:
        """`room` is for the parameters of each field."""
        self.message = message
        header_end, self.start = split_header(message, start)
        self.end = self.start
        values: dict[bytes, bytes] = first_values(message, start, header_end, PART_FIELDS)
        content_type: bytes = values.get(b"content-type", b"")[:room]
        disposition: bytes = values.get(b"content-disposition", b"")[:room]
        self.parameter_bytes = len(content_type) + len(disposition)
        kind = first_word(content_type)
        self.kind = kind if kind.find(b"/") > 0 else default_kind
        encoding = first_word(values.get(b"content-transfer-encoding", b""))
        self.encoding = encoding if encoding in ENCODINGS else b""
        self.subject = decodable(values.get(b"subject", b""))
        found: dict[bytes, bytes] = (
            parameters(content_type) if len(content_type) > len(kind) else {}
        )
        self.codec = codec_for(found[b"charset"]) if b"charset" in found else UNKNOWN
        is_multipart = kind.startswith(b"multipart/")
        self.boundary = found.get(b"boundary", b"").strip() if is_multipart else b""
        if self.boundary.find(b" ") >= 0:
            self.boundary = boundary_as_written(message, start, header_end, room) or self.boundary
        filename = parameters(disposition).get(b"filename") if disposition else None
        self.name = decodable(filename or found.get(b"name", b""))

    @property
    def is_text(self) -> bool:
        return self.kind.startswith(b"text/")

    @property
    def signature(self) -> bytes:
        """How an attachment's base64 starts."""
        if self.encoding != b"base64" or self.is_text or self.end - self.start < SIGNATURE_BYTES:
            return b""
        signature = self.message[self.start : self.start + SIGNATURE_BYTES]
        return signature if signature.translate(None, b"+/").isalnum() else b""

    def source(self) -> bytes:
        """The body with its transfer encoding undone; of a huge one, both ends."""
        return source_of(self.message, self.start, self.end, self.encoding, self.codec)


@cython.cfunc
def first_word(value: bytes) -> bytes:
    data = cython.cast(p_const_uchar, value)  # Python ends it with a NUL, which stops the loop
    start: Py_ssize_t = data[0] == ord('"')
    at: Py_ssize_t = start
    while at < LONGEST_TYPE and ord(" ") < data[at] < 127 and data[at] not in b'";(':
        at += 1
    return data[start:at].lower()


@cython.cfunc
def boundary_as_written(message: bytes, start: int, header_end: int, room: int) -> bytes:
    """With its runs of spaces, which an unfolded value has lost."""
    _, _, value, end = next(fields(message, start, header_end, (b"content-type",)))
    line = message[value : min(end, value + room)].translate(None, b"\r\n")
    return parameters(line.replace(b"\t", b" ")).get(b"boundary", b"").rstrip()


@cython.cfunc
def decodable(value: bytes) -> bytes:
    return value and excerpt(value, budgets.VALUE_DECODED, b" ")


def parts_of(message: bytes) -> list[Part]:
    """The message itself and every part within it, in order. A container's own body is empty."""
    parts: list[Part] = []
    room: Py_ssize_t = budgets.MESSAGES_DECODED
    part: Part
    outer_parts = Walk(message).run()
    for part in outer_parts:
        parts.append(part)
        if part.encoding and part.kind in MESSAGES and room:
            parts += Walk(part.source()).run()
            room -= 1
    return parts


@cython.final
@cython.cclass
class Walk:
    message: bytes
    open_parts: list[tuple[Part, int]]  # each with the depth of an outer use of its boundary, or -1
    depths: dict[bytes, int]  # of each open boundary
    lines_seen: Py_ssize_t
    # The delimiter that was found last:
    line_start: Py_ssize_t
    line_end: Py_ssize_t
    depth: Py_ssize_t  # -1 at the end of the message
    closes: cython.bint

    def __init__(self, message: bytes) -> None:
        self.message = message
        self.open_parts = []
        self.depths = {}

    @cython.cfunc
    def run(self) -> list[Part]:
        parts: list[Part] = []
        room: Py_ssize_t = budgets.PARAMETERS_READ
        at: Py_ssize_t = 0
        default_kind = b"text/plain"
        while True:
            part = Part(self.message, at, default_kind, max(room, LONGEST_TYPE))
            room -= part.parameter_bytes
            parts.append(part)
            at = part.start
            default_kind = b"text/plain"
            crowded = len(parts) == budgets.PARTS_READ
            if part.kind in MESSAGES and not part.encoding and not crowded:
                continue
            self.find_end(part)
            if crowded:
                self.find_delimiter(max(self.line_start, last_lines(self.message)))
            while self.depth >= 0 and self.closes:
                self.close_from(self.depth)
                self.find_delimiter(self.line_end)
            if self.depth < 0:
                return parts
            self.close_from(self.depth + 1)
            at = self.line_end
            if self.open_parts[-1][0].kind == b"multipart/digest":
                default_kind = b"message/rfc822"

    @cython.cfunc
    def find_end(self, part: Part) -> cython.void:
        depth: Py_ssize_t = len(self.open_parts)
        if part.boundary:
            self.open_parts.append((part, self.depths.get(part.boundary, -1)))
            self.depths[part.boundary] = depth
        self.find_delimiter(part.start)
        if self.depth != depth or self.closes:
            part.end = self.line_start
            if part.kind.startswith(b"multipart/"):
                part.kind = b"text/plain"  # it has no parts, so a mail reader shows it as it is

    @cython.cfunc
    def close_from(self, depth: Py_ssize_t) -> cython.void:
        part: Part
        while len(self.open_parts) > depth:
            part, outer = self.open_parts.pop()
            if outer < 0:
                del self.depths[part.boundary]
            else:
                self.depths[part.boundary] = outer

    @cython.cfunc
    def find_delimiter(self, start: Py_ssize_t) -> cython.void:
        """Go to the next line, from the one at `start`, that holds any open boundary."""
        data = cython.cast(p_const_uchar, self.message)
        end: Py_ssize_t = len(self.message)
        at: Py_ssize_t = start if self.depths else end
        while at < end:
            self.lines_seen += 1
            if self.lines_seen % PAUSE_LINES == 0:
                pause()
            # Base64 has no hyphen, so this passes over an attachment in one step.
            at = find(data, ord("-"), at, end)
            line_end: Py_ssize_t = find(data, ord("\n"), at, end)
            starts_line = at == start or data[at - 1] == ord("\n")
            if line_end - at > 2 and starts_line and data[at + 1] == ord("-"):
                text_end: Py_ssize_t = line_end
                while data[text_end - 1] in b" \t\r":
                    text_end -= 1
                if text_end - at <= LONGEST_DELIMITER and self.is_open(data[at + 2 : text_end]):
                    self.line_start, self.line_end = at, min(line_end + 1, end)
                    return
            at = line_end + 1
        self.line_start = self.line_end = end
        self.depth = -1

    @cython.cfunc
    def is_open(self, boundary: bytes) -> cython.bint:
        self.closes = boundary not in self.depths and boundary.endswith(b"--")
        self.depth = self.depths.get(boundary[:-2] if self.closes else boundary, -1)
        return self.depth >= 0


@cython.cfunc
@cython.exceptval(check=False)
def find(data: p_const_uchar, byte: cython.int, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    found = cython.cast(p_const_uchar, memchr(data + at, byte, end - at))
    return found - data if found else end


@cython.cfunc
def last_lines(message: bytes) -> Py_ssize_t:
    """Where the last lines that are not blank start."""
    data = cython.cast(p_const_uchar, message)
    wanted: Py_ssize_t = budgets.LAST_LINES
    has_text: cython.bint = False
    at: Py_ssize_t
    for at in range(len(message) - 1, -1, -1):
        if data[at] == ord("\n"):
            wanted -= has_text
            has_text = False
            if wanted == 0:
                return at + 1
        elif data[at] > ord(" "):
            has_text = True
    return 0
