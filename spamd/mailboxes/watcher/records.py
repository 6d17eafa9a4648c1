"""What the watcher remembers of a mail folder, and the bytes that it is stored as."""

import struct
import zlib
from collections.abc import Iterable
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spamd.message.header import first_values, split_header
from spamd.settings.keys import Role

VERSION = 1
ROLES: tuple[Role, ...] = ("inbox", "other", "junk", "trash", "sent", "drafts")

_HEADER = struct.Struct("<BBQQd")
_ENTRY = np.dtype(
    [
        ("name", "<u8"),
        ("digest", "<u8"),
        ("role", "u1"),
        ("step", "u1"),
        ("seen", "<f8"),
        ("read", "<u4"),
    ]
)


class Step(IntEnum):
    ARRIVED = 0  # not opened yet
    FILED = 1  # not opened yet; it was there before we first looked
    OLD_JUNK = 2  # too old to learn, but to be opened so that a rescue is recognised
    WAITING = 3  # its flags or its age may yet make it ham
    SUSPECT = 4  # the same, but we called it spam
    SETTLED = 5


class Entry(NamedTuple):
    """One file."""

    name: int  # a hash of its unique name
    digest: int  # its `copy_key`, or 0 until it is opened
    role: int  # an index into ROLES
    step: int
    seen: float  # when we first saw it there, or 0 while it is ARRIVED
    read: int = 0  # since when it has been read, or 0


class Record(NamedTuple):
    role: Role
    inode: int  # which outlives a rename of the folder
    stamp: int  # of its directories, if nothing in them was left to do
    first_read: float  # the earliest `read` of the entries that wait to have been kept
    table: NDArray[np.void]

    @classmethod
    def unpack(cls, state: bytes) -> Self | None:
        """None for a state that is damaged or of another version: the folder then counts as new."""
        try:
            version, role, inode, stamp, first_read = _HEADER.unpack_from(state)
            table = np.frombuffer(zlib.decompress(state[_HEADER.size :]), _ENTRY)
            return cls(ROLES[role], inode, stamp, first_read, table) if version == VERSION else None
        except (struct.error, zlib.error, ValueError, IndexError):
            return None

    def pack(self) -> bytes:
        role = ROLES.index(self.role)
        header = _HEADER.pack(VERSION, role, self.inode, self.stamp, self.first_read)
        return header + zlib.compress(self.table.tobytes(), 1)


def table_of(entries: Iterable[Entry]) -> NDArray[np.void]:
    return np.array(list(entries), _ENTRY)


def entries_of(table: NDArray[np.void]) -> list[Entry]:
    return list(map(Entry._make, table.tolist()))


def copy_key(message: bytes, digest: bytes) -> int:
    """What all copies of one delivery share. Mail that is sent again has another `Received`."""
    received = first_values(message, 0, split_header(message, 0)[0], (b"received",))
    return int.from_bytes(blake2b(b"".join([digest, *received.values()]), digest_size=8).digest())
