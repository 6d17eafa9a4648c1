"""A folder's files as they are now, set against what was recorded."""

import os
import time
from collections.abc import Collection

from spamd.mailboxes.maildir import Folder, flags_of, message_files, unique_name
from spamd.mailboxes.watcher.place import NEVER, UNSURE, short_key, stamp_of
from spamd.mailboxes.watcher.records import ROLES, Entry, Record, Step, entries_of, table_of


class Listing:
    def __init__(self, folder: Folder, known: Record | None, deleted: Collection[int]) -> None:
        """`deleted` are names that were unlinked here: a file that bears one has come anew."""
        self.folder = folder
        self.is_new = known is None
        self._inode = os.stat(folder.path).st_ino
        self._stamp = stamp_of(folder.directories)
        # A file that is marked as deleted is as good as gone, however late the expunge.
        self.paths = {
            short_key(unique_name(file.name)): file.path
            for file in message_files(folder)
            if "T" not in flags_of(file.name)
        }
        self.entries: dict[int, Entry] = {}
        self.left: list[Entry] = []
        for entry in entries_of(known.table) if known else ():
            if entry.name in self.paths and entry.name not in deleted:
                self.entries[entry.name] = entry
            else:
                self.left.append(entry)
        role = ROLES.index(folder.role)
        for name in self.paths.keys() - self.entries.keys():
            self.entries[name] = Entry(name, 0, role, Step.ARRIVED, 0.0)
        self._note_reading()

    def at_step(self, *steps: Step) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.step in steps]

    def update(self, entry: Entry) -> None:
        self.entries[entry.name] = entry

    def record(self, finished: bool) -> Record:
        first_read = min((e.read for e in self.at_step(Step.WAITING) if e.read), default=NEVER)
        stamp = self._stamp if finished else UNSURE
        table = table_of(self.entries.values())
        return Record(self.folder.role, self._inode, stamp, first_read, table)

    def _note_reading(self) -> None:
        now = int(time.time())
        for entry in self.at_step(Step.WAITING):
            if ("S" in flags_of(self.paths[entry.name])) != bool(entry.read):
                self.update(entry._replace(read=0 if entry.read else now))
