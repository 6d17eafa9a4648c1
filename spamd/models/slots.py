# cython: cdivision=True
"""Turns the keys of rows and cells into slots of a flat table, by hashing or exactly.

Keys are arrays of unsigned 64-bit numbers, and slots arrays of unsigned 32-bit numbers.
"""

from array import array

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize


@cython.final
@cython.cclass
class HashedSlots:
    """For mail, whose keys have no end: 2**bits slots, which keys may share."""

    _shift: cython.uint
    _seen: bytearray  # a bit for each slot, all clear between calls; made on first use

    def __init__(self, bits: int) -> None:
        self._shift = 64 - bits
        self._seen = bytearray()

    def each(self, keys: bytes) -> bytes:
        """A slot for each key."""
        count: cython.Py_ssize_t = len(keys) // 8
        source = cython.cast(cython.p_const_ulonglong, PyBytes_AS_STRING(keys))
        result: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * count)
        slots = cython.cast(cython.p_uint, PyBytes_AS_STRING(result))
        at: cython.Py_ssize_t
        for at in range(count):
            slots[at] = source[at] >> self._shift
        return result

    def distinct(self, keys: bytes) -> bytes:
        """Each slot once, in the order in which they first occur."""
        if not self._seen:
            self._seen = bytearray(1 << max(61 - cython.cast(cython.int, self._shift), 0))
        result: bytes = self.each(keys)
        slots = cython.cast(cython.p_uint, PyBytes_AS_STRING(result))
        seen = cython.cast(cython.p_uchar, PyByteArray_AS_STRING(self._seen))
        kept: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(len(result) // 4):
            slot: cython.uint = slots[at]
            before: cython.uchar = seen[slot >> 3]
            seen[slot >> 3] = before | (1 << (slot & 7))
            slots[kept] = slot
            kept += 1 - ((before >> (slot & 7)) & 1)
        for at in range(kept):
            seen[slots[at] >> 3] = 0
        return result[: 4 * kept]


class ExactSlots:
    """For a training set that is known at once: a slot for each of its keys.

    Every other key gets slot 0, which is never counted in.
    """

    def __init__(self, keys: bytes) -> None:
        self._slots = {key: n for n, key in enumerate(dict.fromkeys(array("Q", keys)), 1)}

    def __len__(self) -> int:
        return len(self._slots) + 1

    def each(self, keys: bytes) -> bytes:
        return array("I", [self._slots.get(key, 0) for key in array("Q", keys)]).tobytes()
