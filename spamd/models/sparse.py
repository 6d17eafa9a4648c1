# cython: cdivision=True
"""A small table of weights for a few keys: sorted 32-bit keys, then a 32-bit float for each."""

from array import array
from collections.abc import Mapping

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_AS_STRING


def packed(weights: Mapping[int, float]) -> bytes:
    keys = sorted(weights)
    return array("I", keys).tobytes() + array("f", [weights[key] for key in keys]).tobytes()


def total(table: bytes, keys: bytes) -> float:
    """The sum of the weights of an array of keys. A key counts once, however often it occurs."""
    size: cython.Py_ssize_t = len(table) // 8
    known = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(table))
    weights = cython.cast(cython.p_float, known + size)
    wanted = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(keys))
    count: cython.Py_ssize_t = len(keys) // 4 if size else 0
    marks, places = bytearray(size), bytearray(4 * count)
    place = cython.cast(cython.p_uint, PyByteArray_AS_STRING(places))
    used = cython.cast(cython.p_uchar, PyByteArray_AS_STRING(marks))
    result: cython.double = 0
    at: cython.Py_ssize_t
    span: cython.uint = size
    while span > 1:  # all the binary searches in step, so that none waits for its own last read
        half: cython.uint = span >> 1
        for at in range(count):
            place[at] += half * (known[place[at] + half] <= wanted[at])
        span -= half
    for at in range(count):
        if known[place[at]] == wanted[at] and not used[place[at]]:
            used[place[at]] = 1
            result += weights[place[at]]
    return result
