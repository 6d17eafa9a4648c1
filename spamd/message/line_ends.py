# cython: language_level=3, binding=False
"""Finds and mends bare CRs and LFs, at the same cost however many there are."""

import cython
from cython import Py_ssize_t, p_const_uchar, p_uchar, uchar
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize

from spamd.message.pauses import pause

PAUSE_BYTES = cython.declare(Py_ssize_t, 2**16)


def has_bare_line_end(message: bytes) -> bool:
    data = cython.cast(p_const_uchar, message)
    bare: uchar = data[0] == ord("\n")
    at: Py_ssize_t
    # Python ends all bytes with a NUL, so `at + 1` is in bounds. With no branch, this vectorises.
    for at in range(len(message)):
        bare |= (data[at] == ord("\r")) ^ (data[at + 1] == ord("\n"))
    return bare != 0


def with_crlf(message: bytes, header_end: Py_ssize_t, names: tuple[bytes, ...]) -> bytes:
    """Make each bare LF a CRLF, and a bare CR a space if it is beside a lone dot, or in the header
    before one of these lower-case names.
    """
    data = cython.cast(p_const_uchar, message)
    end: Py_ssize_t = len(message)
    size: Py_ssize_t = end
    at: Py_ssize_t
    for at in range(end):
        size += is_bare_lf(data, at)
    mended: bytes = PyBytes_FromStringAndSize(cython.NULL, size)
    out = cython.cast(p_uchar, mended)
    for at in range(end):
        if at & (PAUSE_BYTES - 1) == 0:
            pause()
        byte: uchar = data[at]
        if is_bare_lf(data, at):
            out[0] = ord("\r")
            out += 1
        elif byte == ord("\r") and data[at + 1] != ord("\n"):
            beside_dot = is_lone_dot(data, at - 1, end) or is_lone_dot(data, at + 1, end)
            if beside_dot or (at < header_end and starts_name(message, at + 1, names)):
                byte = ord(" ")
        out[0] = byte
        out += 1
    return mended


@cython.cfunc
@cython.exceptval(check=False)
def is_bare_lf(data: p_const_uchar, at: Py_ssize_t) -> cython.bint:
    return data[at] == ord("\n") and (at == 0 or data[at - 1] != ord("\r"))


@cython.cfunc
@cython.exceptval(check=False)
def is_lone_dot(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> cython.bint:
    if not 0 <= at < end or data[at] != ord("."):
        return False
    return (at == 0 or data[at - 1] in b"\r\n") and (at + 1 == end or data[at + 1] in b"\r\n")


@cython.cfunc
def starts_name(message: bytes, at: Py_ssize_t, names: tuple[bytes, ...]) -> cython.bint:
    data = cython.cast(p_const_uchar, message) + at
    name: bytes
    for name in names:
        letters = cython.cast(p_const_uchar, name)
        size: Py_ssize_t = 0
        while size < len(name) and data[size] > ord(" ") and data[size] | 32 == letters[size]:
            size += 1
        if size == len(name):
            return True
    return False
