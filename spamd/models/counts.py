# cython: cdivision=True
"""From counts to evidence.

Counts come as arrays of signed 32-bit numbers, from `Table.at`. Evidence is an array of doubles.
"""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.libc.math import log


def log_likelihoods(
    cells: bytes, rows: bytes, alphabet: cython.double, smoothing: cython.double
) -> bytes:
    """log P(symbol | context) for each symbol: its cell's share of its row.

    Smoothing draws a row toward the null, and a row that was never seen is the null.
    """
    count: cython.Py_ssize_t = min(len(cells), len(rows)) // 4
    cell = cython.cast(cython.p_const_int, PyBytes_AS_STRING(cells))
    row = cython.cast(cython.p_const_int, PyBytes_AS_STRING(rows))
    result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * count)
    terms = cython.cast(cython.p_double, PyBytes_AS_STRING(result))
    at: cython.Py_ssize_t
    for at in range(count):
        if row[at] > 0:
            # A cell that shares its slot can outgrow its row.
            seen: cython.int = min(cell[at], row[at])
            terms[at] = log((seen + smoothing) / (row[at] + smoothing * alphabet))
        else:
            terms[at] = -log(alphabet)
    return result


def frequency_log_odds(
    in_spam: bytes,
    in_ham: bytes,
    spam_lessons: cython.double,
    ham_lessons: cython.double,
    smoothing: cython.double,
) -> bytes:
    """The log odds of each token from the share of each class that holds it, shrunk to 1/2."""
    count: cython.Py_ssize_t = min(len(in_spam), len(in_ham)) // 4
    spam = cython.cast(cython.p_const_int, PyBytes_AS_STRING(in_spam))
    ham = cython.cast(cython.p_const_int, PyBytes_AS_STRING(in_ham))
    result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * count)
    terms = cython.cast(cython.p_double, PyBytes_AS_STRING(result))
    at: cython.Py_ssize_t
    for at in range(count):
        seen: cython.double = spam[at] + ham[at]
        terms[at] = 0
        if seen > 0:
            for_spam: cython.double = spam[at] * max(ham_lessons, 1)
            for_ham: cython.double = ham[at] * max(spam_lessons, 1)
            half: cython.double = smoothing / 2 * (for_spam + for_ham)
            terms[at] = log((half + seen * for_spam) / (half + seen * for_ham))
    return result


def total(terms: bytes) -> float:
    values = cython.cast(cython.p_double, PyBytes_AS_STRING(terms))
    result: cython.double = 0
    at: cython.Py_ssize_t
    for at in range(len(terms) // 8):
        result += values[at]
    return result


def difference(first: bytes, second: bytes) -> bytes:
    count: cython.Py_ssize_t = min(len(first), len(second)) // 8
    plus = cython.cast(cython.p_double, PyBytes_AS_STRING(first))
    minus = cython.cast(cython.p_double, PyBytes_AS_STRING(second))
    result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * count)
    terms = cython.cast(cython.p_double, PyBytes_AS_STRING(result))
    at: cython.Py_ssize_t
    for at in range(count):
        terms[at] = plus[at] - minus[at]
    return result
