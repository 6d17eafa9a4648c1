# cython: cdivision=True
"""The one table type: a flat array of whole numbers, which holds counts or weights.

Whole numbers add up the same in any order, so a lesson can be taken out again exactly.
"""

from __future__ import annotations

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER


@cython.final
@cython.cclass
class Table:
    """Signed 32-bit numbers in any buffer, such as a mapped file.

    Its length is a power of two. Slots are taken modulo that, so none can lie outside it.
    Tables that are read together share a buffer as its lanes, so that a slot costs one cache miss.
    """

    _view: object
    _values: cython.p_int
    _mask: cython.size_t
    _lanes: cython.size_t
    _read_only: cython.bint

    def __init__(self, buffer: object, lane: int = 0, lanes: int = 1) -> None:
        view = memoryview(buffer).cast("B")  # type: ignore[arg-type]
        size = len(view) // 4 // lanes
        if size == 0 or size & (size - 1) or not 0 <= lane < lanes:
            raise ValueError(f"a table needs a power of two of slots, not {size}")
        self._view = view
        self._values = cython.cast(cython.p_int, PyMemoryView_GET_BUFFER(view).buf)
        self._values += cython.cast(cython.size_t, lane)
        self._lanes = lanes
        self._mask = size - 1
        self._read_only = view.readonly

    @staticmethod
    def of_zeros(slots: int) -> Table:
        """An empty table with at least this many slots."""
        return Table(bytearray(4 << max(slots - 1, 0).bit_length()))

    def add(self, slots: bytes, amount: cython.int) -> None:
        if self._read_only:
            raise TypeError("a published table is read-only")
        where = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(slots))
        values = cython.cast(cython.p_uint, self._values)  # unsigned sums may wrap
        mask: cython.size_t = self._mask
        lanes: cython.size_t = self._lanes
        at: cython.Py_ssize_t
        for at in range(len(slots) // 4):
            values[(where[at] & mask) * lanes] += amount

    def at(self, slots: bytes) -> bytes:
        """The value in each slot, as an array of signed 32-bit numbers."""
        where = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(slots))
        result: bytes = PyBytes_FromStringAndSize(cython.NULL, len(slots))
        values = cython.cast(cython.p_int, PyBytes_AS_STRING(result))
        source: cython.p_int = self._values
        mask: cython.size_t = self._mask
        lanes: cython.size_t = self._lanes
        at: cython.Py_ssize_t
        for at in range(len(slots) // 4):
            values[at] = source[(where[at] & mask) * lanes]
        return result

    def three_lanes_at(self, slots: bytes) -> bytes:
        """What `at` gives for each of the buffer's three lanes, end to end, in one pass."""
        if self._lanes != 3:
            raise TypeError("this table is not one of three lanes")
        count: cython.Py_ssize_t = len(slots) // 4
        where = cython.cast(cython.p_const_uint, PyBytes_AS_STRING(slots))
        result: bytes = PyBytes_FromStringAndSize(cython.NULL, 12 * count)
        values = cython.cast(cython.p_int, PyBytes_AS_STRING(result))
        source = cython.cast(cython.p_int, PyMemoryView_GET_BUFFER(self._view).buf)
        mask: cython.size_t = self._mask
        at: cython.Py_ssize_t
        for at in range(count):
            slot: cython.p_int = source + (where[at] & mask) * 3
            values[at], values[count + at], values[2 * count + at] = slot[0], slot[1], slot[2]
        return result
