# cython: cdivision=True
"""Scores a reading with weights, each emphasised by what the counts say of its cell.

A cell counts for more the rarer it is and the more it leans to spam. A lean to ham earns nothing,
since spammers pad their mail with ordinary words.

`cells` holds their ham counts, spam counts and weights, from `Table.three_lanes_at`.
"""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.libc.math import fabsf, sqrt
from cython.cimports.libc.string import memcpy


@cython.ccall
def emphases(cells: bytes, ham_lessons: cython.float, spam_lessons: cython.float) -> bytes:
    """An array of 32-bit floats, all positive."""
    count: cython.Py_ssize_t = len(cells) // 12
    hams = cython.cast(cython.p_const_int, PyBytes_AS_STRING(cells))
    spams: cython.p_const_int = hams + count
    result: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * count)
    emphasis = cython.cast(cython.p_float, PyBytes_AS_STRING(result))
    one: cython.float = 1  # a bare number would be a double, and halve the speed
    commonest: cython.float = 5  # the emphasis of a cell that every lesson holds
    log_lessons: cython.float = _rough_log(ham_lessons + spam_lessons + 2)
    at: cython.Py_ssize_t
    for at in range(count):
        ham: cython.float = hams[at]
        spam: cython.float = spams[at]
        for_ham: cython.float = ham * (spam_lessons + one)
        for_spam: cython.float = spam * (ham_lessons + one)
        # The log odds of the cell's class frequencies, shrunk to a half.
        shrink: cython.float = for_ham + for_spam + one
        twice_seen: cython.float = ham + spam + ham + spam
        lean: cython.float = _rough_log(shrink + twice_seen * for_spam)
        lean -= _rough_log(shrink + twice_seen * for_ham)
        rarity: cython.float = log_lessons - _rough_log(ham + spam + one)
        emphasis[at] = (one + (lean + fabsf(lean)) / (one + one)) * (commonest + rarity)
    return result


def weigh(
    cells: bytes, ham_lessons: cython.float, spam_lessons: cython.float
) -> tuple[float, float]:
    """The emphasised sum of the weights, and the length of the reading as a vector."""
    count: cython.Py_ssize_t = len(cells) // 12
    weight = cython.cast(cython.p_const_int, PyBytes_AS_STRING(cells))
    weight += 2 * count
    stresses: bytes = emphases(cells, ham_lessons, spam_lessons)
    emphasis = cython.cast(cython.p_float, PyBytes_AS_STRING(stresses))
    total: cython.double = 0
    square: cython.double = 0
    at: cython.Py_ssize_t
    for at in range(count):
        total += weight[at] * cython.cast(cython.double, emphasis[at])
        square += emphasis[at]
    return total, sqrt(max(square, 1))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _rough_log(value: cython.float) -> cython.float:
    """The natural log plus a constant, to within 0.06: a float's bits are its log, piecewise."""
    bits: cython.int = 0
    memcpy(cython.address(bits), cython.address(value), 4)
    per_bit: cython.float = 0.693147 / 8388608
    return bits * per_bit
