"""What has come and gone in a mailbox since its folders were last recorded."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from spamd.mailboxes.maildir import Folder
from spamd.mailboxes.watcher.history import History, opened
from spamd.mailboxes.watcher.listing import Listing
from spamd.mailboxes.watcher.place import NEVER, UNSURE, row_key, stamp_of
from spamd.mailboxes.watcher.records import ROLES, Entry, Record, Step, entries_of, table_of
from spamd.store.folders import States

# Files that are gone are remembered, since they may come back by way of Trash or a client.
REMEMBERED_DEPARTURES = 2000
MOST_DEPARTURES = 500_000  # during one bulk move


class Departure(NamedTuple):
    """An event. It tells of a file that came and went too quickly for any listing."""

    folder: str
    name: int
    deleted: bool


class Changes:
    def __init__(
        self, mailbox: str, states: dict[bytes, bytes], departures: Sequence[Departure]
    ) -> None:
        self._stored = states
        self._departures = departures
        self._gone_key = row_key(mailbox, "gone")
        self._records = {key: r for key, state in states.items() if (r := Record.unpack(state))}
        gone = self._records.pop(self._gone_key, None)
        self._gone = gone.table if gone else table_of(())
        self._just_left: list[Entry] = []
        self.listings: list[Listing] = []
        self.unreadable: list[OSError] = []

    @property
    def first_read(self) -> float:
        return min((record.first_read for record in self._records.values()), default=NEVER)

    def list_folders(self, folders: Sequence[Folder], ripe: float, complete: bool) -> None:
        """List those that changed, or hold mail read before `ripe`. `complete`: no others exist."""
        before, self._records = self._records, {}
        inodes = {}
        for folder in folders:
            try:
                inodes[folder] = os.stat(folder.path).st_ino
            except OSError as error:
                self.unreadable.append(error)
        known = _match(inodes, before)
        for folder in inodes:
            try:
                self._list(folder, known.get(folder), ripe)
            except OSError as error:
                self.unreadable.append(error)
                if record := known.get(folder):
                    self._records[row_key(folder.path)] = record._replace(first_read=NEVER)
        if complete and len(inodes) == len(folders):
            self._just_left += (e for record in before.values() for e in entries_of(record.table))
            return
        for key, record in before.items():  # out of sight, which is not gone
            self._records.setdefault(key, record._replace(first_read=NEVER))

    def history(self) -> History:
        tables = [record.table for record in self._records.values()]
        tables += (listing.table() for listing in self.listings)
        return History([self._gone, *map(opened, tables)], self._just_left)

    def states(self, unfinished: Collection[Listing]) -> States:
        """The rows that differ from those stored."""
        for listing in self.listings:
            self._records[row_key(listing.folder.path)] = listing.record(listing not in unfinished)
        changed = {row_key(listing.folder.path) for listing in self.listings}
        states: dict[bytes, bytes | None] = {key: self._records[key].pack() for key in changed}
        states |= dict.fromkeys(self._stored.keys() - self._records.keys() - {self._gone_key})
        # Arrivals that are still to be opened may be any of the files that have gone.
        arrivals = any(listing.at_step(Step.ARRIVED) for listing in unfinished)
        if self._just_left or (len(self._gone) > REMEMBERED_DEPARTURES and not arrivals):
            gone = entries_of(self._gone) + self._just_left
            table = table_of(gone[-(MOST_DEPARTURES if arrivals else REMEMBERED_DEPARTURES) :])
            states[self._gone_key] = Record("trash", 0, UNSURE, NEVER, table).pack()
        return {key: state for key, state in states.items() if state != self._stored.get(key)}

    def _list(self, folder: Folder, known: Record | None, ripe: float) -> None:
        heard = [departure for departure in self._departures if departure.folder == folder.path]
        unchanged = known and known.stamp != UNSURE and known.stamp == stamp_of(folder.directories)
        if known and unchanged and known.first_read > ripe and not heard:
            self._records[row_key(folder.path)] = known
            return
        listing = Listing(folder, known, {d.name for d in heard if d.deleted})
        self.listings.append(listing)
        never_listed = {d.name for d in heard} - listing.paths.keys()
        never_listed -= {entry.name for entry in listing.left}
        role = ROLES.index(folder.role)
        self._just_left += listing.left
        self._just_left += (Entry(name, 0, role, Step.SETTLED, 0.0) for name in never_listed)


def _match(inodes: dict[Folder, int], records: dict[bytes, Record]) -> dict[Folder, Record]:
    """Take each folder's record out of `records`, following a folder that was renamed."""
    matched = {}
    key_of_inode = {record.inode: key for key, record in records.items()}
    for folder, inode in inodes.items():
        key = key_of_inode.get(inode)
        # A restore deals the same inodes out anew, so a folder that we know has not been renamed.
        if key in records and row_key(folder.path) not in records:
            matched[folder] = _renamed(records.pop(key), folder)
    for folder in inodes.keys() - matched.keys():
        record = records.pop(row_key(folder.path), None)
        if record and record.role == folder.role:  # with another role in the config it is new
            matched[folder] = record
    return matched


def _renamed(record: Record, folder: Folder) -> Record:
    """Renaming Junk passes no judgement on each message in it."""
    table = record.table.copy()
    if record.role != folder.role:
        table["role"], table["step"] = ROLES.index(folder.role), Step.SETTLED
    return record._replace(role=folder.role, stamp=UNSURE, table=table)
