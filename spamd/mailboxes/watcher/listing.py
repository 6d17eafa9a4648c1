"""A folder's files as they are now, set against what was recorded."""

import os
import time
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from spamd.mailboxes.maildir import BEFORE_FLAGS, Folder, flags_of, junk_flags, message_files
from spamd.mailboxes.watcher.place import NEVER, UNSURE, short_key, stamp_of
from spamd.mailboxes.watcher.records import ROLES, Entry, Record, Step, entries_of, table_of


class Listing:
    def __init__(self, folder: Folder, known: Record | None, deleted: Collection[int]) -> None:
        """`deleted` are names that were unlinked here: a file that bears one has come anew."""
        self.folder = folder
        self.is_new = known is None
        self._inode = os.stat(folder.path).st_ino
        self._stamp = stamp_of(folder.directories)
        self.paths: dict[int, str] = {}
        flagged = []
        for file in message_files(folder):
            unique, _, flags = file.name.partition(BEFORE_FLAGS)
            if "T" not in flags:  # marked as deleted is as good as gone, however late the expunge
                self.paths[name := short_key(unique)] = file.path
                if flags:
                    flagged.append(name)
        self._junk_flags = junk_flags(folder)
        names = np.fromiter(self.paths, np.uint64)
        table = known.table if known else table_of(())
        stays = _among(table["name"], names) & ~_among(table["name"], deleted)
        self.left, table = entries_of(table[~stays]), table[stays]
        # Most of a large folder has nothing to teach for now, and is never unpacked.
        waits = (table["step"] >= Step.WAITING) & (table["read"] == 0)
        rests = (table["step"] == Step.SETTLED) | (waits & ~_among(table["name"], flagged))
        self._resting = table[rests]
        self._entries = {entry.name: entry for entry in entries_of(table[~rests])}
        role = ROLES.index(folder.role)
        for name in names[~_among(names, table["name"])].tolist():
            self.update(Entry(name, 0, role, Step.ARRIVED, 0.0))
        self._note_reading()

    def at_step(self, *steps: Step) -> list[Entry]:
        """Without those that rest."""
        return [entry for entry in self._entries.values() if entry.step in steps]

    def update(self, entry: Entry) -> None:
        self._entries[entry.name] = entry

    def table(self) -> NDArray[np.void]:
        return np.concatenate([self._resting, table_of(self._entries.values())])

    def record(self, finished: bool) -> Record:
        first_read = min((e.read for e in self.at_step(Step.WAITING) if e.read), default=NEVER)
        stamp = self._stamp if finished else UNSURE
        return Record(self.folder.role, self._inode, stamp, first_read, self.table())

    def flags(self, entry: Entry) -> str:
        return flags_of(self.paths[entry.name])

    def is_marked_junk(self, entry: Entry) -> bool:
        return not self._junk_flags.isdisjoint(self.flags(entry))

    def is_read(self, entry: Entry) -> bool:
        """Mail programs also set the flag on what they mark as junk."""
        return "S" in self.flags(entry) and not self.is_marked_junk(entry)

    def _note_reading(self) -> None:
        now = int(time.time())
        for entry in self.at_step(Step.WAITING):
            if self.is_read(entry) != bool(entry.read):
                self.update(entry._replace(read=0 if entry.read else now))


def _among(
    names: NDArray[np.uint64], others: Collection[int] | NDArray[np.uint64]
) -> NDArray[np.bool_]:
    return np.isin(names, np.fromiter(others, np.uint64), assume_unique=True)
