# cython: cdivision=True
"""M1 to M4: what each symbol of a sequence depends on.

A model is a context function. Its table has a row for each context, and in that row a cell for
each symbol. Rows and cells are named by 64-bit keys, so one table type serves all four models.

A key is the sum of its parts, each times its own random odd number. Its top bits are then a
universal hash, and each part is added in a pass with no branch.
"""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize

POSITION_CAP = 31
"""Positions from this one on share a row."""
_CAP = cython.declare(cython.uint, POSITION_CAP)

CONTEXTS = {  # whether a symbol depends on: its position, the symbols before it
    "M1": (False, False),
    "M2": (True, False),
    "M3": (True, True),
    "M4": (False, True),
}


class Sequences(NamedTuple):
    """Sequences laid end to end, as arrays with an unsigned 32-bit number for each symbol."""

    symbols: bytes
    positions: bytes  # in its own sequence, from 0
    tags: bytes  # symbols with different tags share no row


def pack(sequences: Iterable[Sequence[int]]) -> Sequences:
    symbols, positions = array("I"), array("I")
    for sequence in sequences:
        symbols.extend(sequence)
        positions.extend(range(len(sequence)))
    return Sequences(symbols.tobytes(), positions.tobytes(), bytes(4 * len(symbols)))


@cython.final
@cython.cclass
class Contexts:
    """One of the four models."""

    _by_position: cython.bint
    _history: cython.uint  # how many symbols back it looks

    def __init__(self, kind: str, order: int = 1) -> None:
        self._by_position, looks_back = CONTEXTS[kind]
        self._history = order * looks_back

    def rows(self, sequences: Sequences) -> bytes:
        """The key of each symbol's row, as an array of unsigned 64-bit numbers."""
        return self._keys(sequences, 1)

    def cells(self, sequences: Sequences) -> bytes:
        """The key of each symbol's cell: its row, and the symbol itself."""
        return self._keys(sequences, 0)

    @cython.cfunc
    def _keys(self, sequences: Sequences, nearest: cython.uint) -> bytes:
        symbols = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(sequences[0]))
        positions = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(sequences[1]))
        tags = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(sequences[2]))
        length: cython.size_t = min(len(sequences[0]), len(sequences[1]), len(sequences[2])) // 4
        result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * length)
        keys = cython.cast(cython.p_ulonglong, PyBytes_AS_STRING(result))
        for_tag: cython.ulonglong = _multiplier(1)
        for_position: cython.ulonglong = _multiplier(2) * self._by_position
        at: cython.size_t
        back: cython.uint
        for at in range(length):
            keys[at] = (tags[at] + 1) * for_tag + min(positions[at], _CAP) * for_position
        for back in range(nearest, self._history + 1):
            for_symbol: cython.ulonglong = _multiplier(3 + back)
            for at in range(back, length):
                # The first symbols of a sequence have fewer before them.
                keys[at] += ((symbols[at - back] + 1) & -(positions[at] >= back)) * for_symbol
        return result


@cython.cfunc
@cython.exceptval(check=False)
def _multiplier(number: cython.ulonglong) -> cython.ulonglong:
    golden: cython.ulonglong = 0x9E3779B97F4A7C15
    for _ in range(3):
        number *= golden
        number ^= number >> 29
    return number | 1
