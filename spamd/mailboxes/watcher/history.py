"""Works out which folder a file came from."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from spamd.mailboxes.watcher.records import ROLES, Entry, Step, entries_of, table_of
from spamd.settings.keys import Role
from spamd.store.deliveries import Delivery


class History:
    """The files that a mailbox holds or lately held, and those that have only just gone."""

    def __init__(self, tables: Iterable[NDArray[np.void]], just_left: Sequence[Entry]) -> None:
        table = np.concatenate([table_of(just_left), *tables])
        self._table = table
        self._names = table["name"].copy()  # contiguous, for a quick search
        self._digests = table["digest"].copy()
        self._just_left = {entry for entry in just_left if entry.seen}

    def knows(self, name: int) -> bool:
        return bool((self._names == np.uint64(name)).any())

    def origin(self, name: int, digest: int, delivery: Delivery | None) -> Role | None:
        # `mv` and Dovecot's MOVE and COPY keep a file's name. APPEND keeps only the message.
        namesakes = [e for e in self._matching(self._names, name) if e.digest in (digest, 0)]
        sources = [entry for entry in namesakes if entry in self._just_left] or namesakes
        copies = self._matching(self._digests, digest)
        latest = max(sources or copies, key=lambda entry: entry.seen, default=None)
        if latest is None:
            return None
        if not sources and delivery and delivery.time > latest.seen:
            return None  # the sender sent it again, and the user has moved nothing
        return ROLES[latest.role]

    def _matching(self, column: NDArray[np.uint64], key: int) -> list[Entry]:
        return entries_of(self._table[np.flatnonzero(column == np.uint64(key))])


def opened(table: NDArray[np.void]) -> NDArray[np.void]:
    """Without the arrivals, which must not be taken for their own origin."""
    return table.compress(table["step"] != Step.ARRIVED)
