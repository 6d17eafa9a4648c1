# cython: language_level=3, binding=False
"""Finds the fields of a header in place, without copying it."""

from collections.abc import Callable, Iterator

import cython
from cython import Py_ssize_t, p_const_uchar, p_uchar, uchar
from cython.cimports.libc.string import memchr, memcmp

from spamd.message import budgets
from spamd.message.pauses import pause

LONGEST_NAME = cython.declare(Py_ssize_t, 76)  # a longer name is cut
PAUSE_BITS = cython.declare(cython.int, 13)  # a pause at each multiple of 8 KB


def split_header(message: bytes, start: Py_ssize_t) -> tuple[int, int]:
    """Where the header at `start` ends, and where its body starts.

    As in Postfix and Exim, a line that is no field starts the body even with no empty line first.
    """
    data = cython.cast(p_const_uchar, message)
    end: Py_ssize_t = len(message)
    check_range(message, start, end)
    at: Py_ssize_t = start
    while at < end:
        after: Py_ssize_t = next_line(data, at, end)
        if at == start and data[at] in b" \t\r" and not is_empty_line(data, at, after):
            break
        text: Py_ssize_t = at
        while text < after and data[text] in b"\r\n":
            text += 1
        if text == after:
            return at, after
        folded: cython.bint = data[at] in b" \t\r"
        if not folded and find_colon(data, at, after) < 0 and not is_envelope(data, at, after):
            break
        at = after
    return at, at


def first_empty_line(message: bytes) -> int:
    """Where the header ends for the most lenient reader, such as Dovecot's Sieve."""
    data = cython.cast(p_const_uchar, message)
    end: Py_ssize_t = len(message)
    at: Py_ssize_t = 0
    while at < end:
        after: Py_ssize_t = next_line(data, at, end)
        if is_empty_line(data, at, after):
            break
        at = after
    return at


def fields(
    message: bytes, start: Py_ssize_t, end: Py_ssize_t, names: tuple[bytes, ...]
) -> Iterator[tuple[bytes, int, int, int]]:
    """Each field with one of these lower-case names: its name, start, value's start and end."""
    check_range(message, start, end)
    data = cython.cast(p_const_uchar, message)
    while start < end:
        after: Py_ssize_t = next_field(data, start, end)
        name = name_among(data, skip_bom(data, start, after), after, names)
        if name is not None:
            yield name, start, find_colon(data, start, after) + 1, after
        start = after


def first_values(
    message: bytes, start: Py_ssize_t, end: Py_ssize_t, names: tuple[bytes, ...]
) -> dict[bytes, bytes]:
    """The unfolded value of the first field of each of these names."""
    check_range(message, start, end)
    data = cython.cast(p_const_uchar, message)
    values: dict[bytes, bytes] = {}
    while start < end and len(values) < len(names):
        after: Py_ssize_t = next_field(data, start, end)
        name = name_among(data, skip_bom(data, start, after), after, names)
        if name is not None and name not in values:
            values[name] = unfolded(message, find_colon(data, start, after) + 1, after)
        start = after
    return values


def unfolded_lines(
    message: bytes, end: Py_ssize_t, is_ignored: Callable[[bytes], bool]
) -> Iterator[tuple[bytes, bytes]]:
    """Each field's lower-case name, and the field as one line: `name:value`."""
    check_range(message, 0, end)
    data = cython.cast(p_const_uchar, message)
    most: Py_ssize_t = budgets.FIELD_READ
    buffer = bytearray(LONGEST_NAME + 1 + min(end, most))
    out = cython.cast(p_uchar, buffer)
    start: Py_ssize_t = 0
    while start < end:
        after: Py_ssize_t = next_field(data, start, end)
        colon: Py_ssize_t = find_colon(data, start, after)
        if colon >= 0:
            name_size: Py_ssize_t = copy_name(out, data + skip_bom(data, start, colon))
            name = out[:name_size]
            if not is_ignored(name):
                size: Py_ssize_t = unfold(out + name_size + 1, most, data, colon + 1, after)
                yield name, out[: name_size + 1 + size]
        start = after


@cython.ccall
def unfolded(message: bytes, start: Py_ssize_t, end: Py_ssize_t) -> bytes:
    """That range, stripped, with one space for each run of white space."""
    check_range(message, start, end)
    most: Py_ssize_t = budgets.FIELD_READ
    buffer = bytearray(min(end - start, most))
    out = cython.cast(p_uchar, buffer)
    return out[: unfold(out, most, cython.cast(p_const_uchar, message), start, end)]


def is_plain(value: bytes) -> bool:
    """Whether a value is printable ASCII with no encoded word, and so needs no decoding."""
    data = cython.cast(p_const_uchar, value)
    odd: uchar = 0
    at: Py_ssize_t
    # Python ends all bytes with a NUL, so `at + 1` is in bounds. With no branch, this vectorises.
    for at in range(len(value)):
        odd |= (data[at] < 32) | (data[at] > 126) | ((data[at] == 61) & (data[at + 1] == 63))
    return odd == 0


@cython.cfunc
def check_range(message: bytes, start: Py_ssize_t, end: Py_ssize_t) -> cython.void:
    if not 0 <= start <= end <= len(message):
        raise IndexError("the range is not within the message")


@cython.cfunc
@cython.exceptval(-1)
def next_line(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    found = cython.cast(p_const_uchar, memchr(data + at, ord("\n"), end - at))
    after: Py_ssize_t = found - data + 1 if found else end
    if (at ^ after) >> PAUSE_BITS:
        pause()
    return after


@cython.cfunc
@cython.exceptval(check=False)
def is_empty_line(data: p_const_uchar, at: Py_ssize_t, after: Py_ssize_t) -> cython.bint:
    return data[at] == ord("\n") or (after == at + 2 and memcmp(data + at, b"\r\n", 2) == 0)


@cython.cfunc
@cython.exceptval(-1)
def next_field(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    at = next_line(data, at, end)
    while at < end and data[at] in b" \t\r":
        at = next_line(data, at, end)
    return at


@cython.cfunc
@cython.exceptval(check=False)
def unfold(
    out: p_uchar, room: Py_ssize_t, data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t
) -> Py_ssize_t:
    size: Py_ssize_t = 0
    in_word: cython.bint = False
    while at < end and size < room:
        byte: uchar = data[at]
        # No branch here: the processor cannot guess where words end. ISO-2022 needs its escapes.
        shows: cython.bint = (byte > ord(" ")) | (byte == 0x1B)
        out[size] = byte if shows else ord(" ")
        size += shows | in_word
        in_word = shows
        at += 1
    return size if in_word or size == 0 else size - 1


@cython.cfunc
@cython.exceptval(check=False)
def copy_name(out: p_uchar, name: p_const_uchar) -> Py_ssize_t:
    """Write a name that a colon follows in lower case, then a colon, and return the name's size."""
    size: Py_ssize_t = 0
    while size < LONGEST_NAME and name[size] not in b": \t\r":
        out[size] = lower(name[size])
        size += 1
    out[size] = ord(":")
    return size


@cython.cfunc
@cython.exceptval(check=False)
def skip_bom(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    """A saved file's BOM may lie on any line, since fields are added above it."""
    return at + 3 if end - at >= 3 and memcmp(data + at, b"\xef\xbb\xbf", 3) == 0 else at


@cython.cfunc
@cython.exceptval(check=False)
def is_envelope(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> cython.bint:
    """Whether this is an mbox `From ` line, quoted or not."""
    at = skip_bom(data, at, end)
    while at < end and data[at] == ord(">"):
        at += 1
    return end - at >= 5 and memcmp(data + at, b"From ", 5) == 0


@cython.cfunc
@cython.exceptval(check=False)
def find_colon(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    """The colon after the field name that starts this line, or -1."""
    start: Py_ssize_t = skip_bom(data, at, end)
    if end - start >= 2 and memcmp(data + start, b"--", 2) == 0:
        return -1  # a MIME boundary, which may hold a colon
    at = start
    while at < end and ord(" ") < data[at] < 127 and data[at] != ord(":"):
        at += 1
    if at == start:
        return -1
    while at < end and data[at] in b" \t\r":  # RFC 5322, section 4.5
        at += 1
    return at if at < end and data[at] == ord(":") else -1


@cython.cfunc
@cython.exceptval(check=False)
def lower(byte: uchar) -> uchar:
    return byte + 32 if ord("A") <= byte <= ord("Z") else byte


@cython.cfunc
@cython.inline
def name_among(
    data: p_const_uchar, start: Py_ssize_t, end: Py_ssize_t, names: tuple[bytes, ...]
) -> bytes | None:
    name: bytes
    for name in names:
        size: Py_ssize_t = len(name)
        if size < end - start and data[start + size] in b": \t\r":
            wanted = cython.cast(p_const_uchar, name)
            at: Py_ssize_t = 0
            while at < size and lower(data[start + at]) == wanted[at]:
                at += 1
            if at == size and find_colon(data, start, end) >= 0:
                return name
    return None
