# cython: language_level=3, binding=False
"""Dots that start a line. Attachments have none, so this passes over them in one step."""

import cython
from cython import Py_ssize_t, p_const_uchar, p_uchar
from cython.cimports.libc.string import memchr, memcmp, memcpy


def find_end_mark(text: bytes) -> int:
    """Where the first CRLF, dot, CRLF starts, or -1."""
    data = cython.cast(p_const_uchar, text)
    end: Py_ssize_t = len(text) - 2
    dot: Py_ssize_t = next_dot(data, 0, end, b"\r\n")
    while dot < end and memcmp(data + dot + 1, b"\r\n", 2):
        dot = next_dot(data, dot + 1, end, b"\r\n")
    return dot - 2 if dot < end else -1


def stuffed(text: bytes) -> bytes:
    """With each dot after an LF doubled."""
    return with_dots_repeated(text, b"\n", 2)


def unstuffed(text: bytes) -> bytes:
    """Without any dot after a CRLF."""
    return with_dots_repeated(text, b"\r\n", 0)


@cython.cfunc
def with_dots_repeated(text: bytes, line_end: bytes, times: Py_ssize_t) -> bytes:
    data = cython.cast(p_const_uchar, text)
    end: Py_ssize_t = len(text)
    dot: Py_ssize_t = next_dot(data, 0, end, line_end)
    if dot == end:
        return text
    buffer = bytearray(2 * end)  # at most every other byte is such a dot
    out = cython.cast(p_uchar, buffer)
    size: Py_ssize_t = 0
    at: Py_ssize_t = 0
    while True:
        memcpy(out + size, data + at, dot - at)
        size += dot - at
        if dot == end:
            return out[:size]
        memcpy(out + size, b"..", times)
        size += times
        at = dot + 1
        dot = next_dot(data, at, end, line_end)


@cython.cfunc
@cython.exceptval(check=False)
def next_dot(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t, line_end: bytes) -> Py_ssize_t:
    """The first dot after such a line end that lies at `at` or beyond; `end` if there is none."""
    wanted = cython.cast(p_const_uchar, line_end)
    size: Py_ssize_t = len(line_end)
    at += size
    while at < end and (found := cython.cast(p_const_uchar, memchr(data + at, ord("."), end - at))):
        at = found - data
        if data[at - 1] == ord("\n") and data[at - size] == wanted[0]:
            return at
        at += 1
    return end
