"""Finds the changes that no event told of, as on NFS, by the times of directories."""

import time
from collections.abc import Callable, Iterable

from spamd.mailboxes.watcher.place import Place

CPU_SHARE = 0.008
ROUND_SECONDS = 0.5  # at the least
PLACES_AT_ONCE = 200


class Sweep:
    def __init__(
        self, places: Callable[[], Iterable[Place]], changed: Callable[[Place], None]
    ) -> None:
        self._places = places
        self._changed = changed
        self._ahead: list[Place] = []
        self._hurry_again = False
        self._hurrying = False
        self.due = 0.0  # on the monotonic clock

    def hurry(self) -> None:
        """Events were lost, so make a whole round at full speed. Safe from any thread."""
        self._hurry_again = True

    def step(self) -> None:
        if self._hurry_again:
            self._hurry_again, self._hurrying, self._ahead, self.due = False, True, [], 0.0
        if time.monotonic() < self.due:
            return
        start = time.thread_time()
        self._ahead = self._ahead or list(self._places())
        for place in self._ahead[-PLACES_AT_ONCE:]:
            if place.has_changed():
                self._changed(place)
        del self._ahead[-PLACES_AT_ONCE:]
        self._hurrying = self._hurrying and bool(self._ahead)
        rest = 0 if self._hurrying else (time.thread_time() - start) / CPU_SHARE
        self.due = time.monotonic() + max(rest, 0 if self._ahead else ROUND_SECONDS)
