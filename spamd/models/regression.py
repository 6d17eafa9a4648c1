# cython: cdivision=True
"""A small Bayesian logistic regression: the most probable weights, by Newton's method."""

from array import array
from collections.abc import Sequence

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.libc.math import exp, fabs, log1p
from cython.cimports.libc.string import memset

MAX_STEPS = 100
CLOSE_ENOUGH = 1e-4


def fit(
    samples: bytes, means: Sequence[float], spreads: Sequence[float], start: Sequence[float]
) -> tuple[list[float], float]:
    """The weights, and the log likelihood of the samples under them.

    `samples` is an array of doubles, with a row of inputs for each sample, negated if it is ham.
    Each weight has a normal prior. `start` is only a first guess.
    """
    size = len(means)
    best, weights, step = float("-inf"), list(start), [0.0] * size
    for _ in range(MAX_STEPS):
        trial = [weight + change for weight, change in zip(weights, step, strict=True)]
        sums = array("d", _sums(samples, array("d", trial).tobytes()))
        objective = sums[0]
        rows = [sums[1 + i * (size + 1) : 1 + (i + 1) * (size + 1)].tolist() for i in range(size)]
        for i, row in enumerate(rows):
            offset, precision = trial[i] - means[i], spreads[i] ** -2
            objective -= precision * offset * offset / 2
            row[i] += precision
            row[size] -= precision * offset
        if objective < best:  # it overshot
            step = [change / 2 for change in step]
        else:
            best, weights, likelihood, step = objective, trial, sums[0], _solve(rows)
        if max(map(abs, step)) < CLOSE_ENOUGH:
            break
    return weights, likelihood


@cython.cfunc
def _sums(samples: bytes, weights: bytes) -> bytes:
    """The log likelihood, then for each weight its row of the curvature and its slope."""
    size: cython.Py_ssize_t = len(weights) // 8
    weight = cython.cast(cython.p_double, PyBytes_AS_STRING(weights))
    inputs = cython.cast(cython.p_double, PyBytes_AS_STRING(samples))
    result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * (1 + size * (size + 1)))
    sums = cython.cast(cython.p_double, PyBytes_AS_STRING(result))
    memset(sums, 0, len(result))
    _: cython.Py_ssize_t
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for _ in range(len(samples) // (8 * size)):
        margin: cython.double = 0
        for i in range(size):
            margin += weight[i] * inputs[i]
        tail: cython.double = exp(-fabs(margin))
        miss: cython.double = (tail if margin > 0 else 1) / (1 + tail)
        sums[0] += min(margin, 0) - log1p(tail)
        for i in range(size):
            row: cython.p_double = sums + (1 + i * (size + 1))
            for j in range(size):
                row[j] += miss * (1 - miss) * inputs[i] * inputs[j]
            row[size] += miss * inputs[i]
        inputs += size
    return result


def _solve(rows: list[list[float]]) -> list[float]:
    """Gauss-Jordan, with no pivoting: the matrix is positive definite.

    numpy could do it, but takes longer to import than `spamd learn` takes to run.
    """
    for i in range(len(rows)):
        pivot = rows[i] = [value / rows[i][i] for value in rows[i]]
        for j, row in enumerate(rows):
            if j != i:
                rows[j] = [value - row[i] * p for value, p in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]
