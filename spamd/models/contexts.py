# cython: cdivision=True
"""M1 to M4: what each symbol of a sequence depends on.

A model is a context function. Its table has a row for each context, and in that row a cell for
each symbol. Rows and cells are named by 64-bit keys, so one table type serves all four models.
"""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize

POSITION_CAP = 31
"""Positions from this one on share a row."""


class Sequences(NamedTuple):
    """Sequences laid end to end. Each field is an array of unsigned 32-bit numbers."""

    symbols: bytes
    ends: bytes  # where each sequence ends in `symbols`
    tags: bytes  # for each sequence; those with different tags share no row


def pack(sequences: Iterable[Sequence[int]]) -> Sequences:
    symbols, ends = array("I"), array("I")
    for sequence in sequences:
        symbols.extend(sequence)
        ends.append(len(symbols))
    return Sequences(symbols.tobytes(), ends.tobytes(), bytes(4 * len(ends)))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _join(key: cython.ulonglong, part: cython.ulonglong) -> cython.ulonglong:
    odd: cython.ulonglong = 0x9E3779B97F4A7C15
    key = (key + part + 1) * odd
    return key ^ (key >> 29)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _context(
    kind: cython.int,
    order: cython.uint,
    cap: cython.uint,
    key: cython.ulonglong,
    sequence: cython.p_const_uint,
    position: cython.uint,
) -> cython.ulonglong:
    """The row in which the symbol at `position` is looked up. M1 has only one."""
    back: cython.uint
    if kind == 2 or kind == 3:  # the position
        key = _join(key, min(position, cap))
    if kind == 3 or kind == 4:  # the symbols before; the first ones have fewer
        for back in range(min(position, order)):
            key = _join(key, sequence[position - 1 - back])
    return key


@cython.final
@cython.cclass
class Contexts:
    """One of the four models. `salt` keeps it apart from other models in the same table."""

    _kind: cython.int
    _order: cython.uint
    _salt: cython.ulonglong

    def __init__(self, kind: str, order: int = 1, salt: int = 0) -> None:
        self._kind = ("M1", "M2", "M3", "M4").index(kind) + 1
        self._order = order
        self._salt = _join(salt, self._kind)

    def cells(self, sequences: Sequences) -> bytes:
        """The key of each symbol's cell, as an array of unsigned 64-bit numbers."""
        return self._keys(sequences, True)

    def rows(self, sequences: Sequences) -> bytes:
        """The key of each symbol's row. It does not depend on that symbol."""
        return self._keys(sequences, False)

    @cython.cfunc
    def _keys(self, sequences: Sequences, of_cells: cython.bint) -> bytes:
        symbols = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(sequences.symbols))
        ends = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(sequences.ends))
        tags = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(sequences.tags))
        length: cython.uint = len(sequences.symbols) // 4
        count: cython.uint = min(len(sequences.ends), len(sequences.tags)) // 4
        result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * length)
        keys = cython.cast(cython.p_ulonglong, PyBytes_AS_STRING(result))
        kind: cython.int = self._kind
        order: cython.uint = self._order
        cap: cython.uint = POSITION_CAP
        start: cython.uint = 0
        number: cython.uint
        at: cython.uint
        for number in range(count):
            end: cython.uint = min(ends[number], length)
            tag: cython.ulonglong = _join(self._salt, tags[number])
            for at in range(start, end):
                row: cython.ulonglong = _context(kind, order, cap, tag, symbols + start, at - start)
                # The shift keeps a cell apart from the row that follows its symbol.
                keys[at] = _join(row >> 1, symbols[at]) if of_cells else row
            start = end
        return result
