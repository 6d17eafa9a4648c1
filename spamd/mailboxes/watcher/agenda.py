"""Which place to look at next."""

import heapq
import threading
import time
from itertools import count

from spamd.mailboxes.watcher.place import NEVER, Place, Progress

SETTLE_SECONDS = 0.05  # a move is several events, and one visit should see them all


class Agenda:
    """`prompt` may be called from any thread, and the rest only from the watcher's."""

    def __init__(self) -> None:
        self.backlog = 0
        self._lock = threading.Lock()
        self._woken = threading.Event()
        self._urgent: dict[Place, float] = {}  # each with the time from which to visit it
        self._changed: set[Place] = set()
        self._idle: dict[Place, None] = {}
        self._progress: dict[Place, Progress] = {}
        self._timers: list[tuple[float, int, Place]] = []
        self._order = count()

    def prompt(self, place: Place) -> None:
        with self._lock:
            self._changed.add(place)
            self._urgent.setdefault(place, time.monotonic() + SETTLE_SECONDS)
        self._woken.set()

    def take_prompt(self, place: Place) -> bool:
        """Whether the place has been prompted since this was last asked."""
        with self._lock:
            prompted = place in self._changed
            self._changed.discard(place)
        return prompted

    def defer(self, place: Place) -> None:
        self._idle[place] = None

    def drop(self, place: Place) -> None:
        self.note(place, Progress())
        self.take_prompt(place)
        with self._lock:
            self._urgent.pop(place, None)

    def note(self, place: Place, progress: Progress) -> None:
        """Take in what a visit has left to do."""
        before = self._progress.pop(place, Progress())
        self.backlog += progress.urgent + progress.idle - before.urgent - before.idle
        if progress != Progress():
            self._progress[place] = progress
        if progress.due not in (NEVER, before.due):
            heapq.heappush(self._timers, (progress.due, next(self._order), place))
        if progress.urgent:
            with self._lock:
                self._urgent.setdefault(place, 0.0)
        if progress.idle:
            self.defer(place)  # it keeps its turn, so that few visits are under way at once
        else:
            self._idle.pop(place, None)

    def next_urgent(self) -> Place | None:
        while self._timers and self._timers[0][0] <= time.time():
            due, _, place = heapq.heappop(self._timers)
            if (progress := self._progress.get(place)) and progress.due == due:
                self._progress[place] = progress._replace(due=NEVER)
                return place
        with self._lock:
            for place, start in self._urgent.items():
                if start > time.monotonic():
                    return None
                del self._urgent[place]
                return place
        return None

    def next_idle(self) -> Place | None:
        return next(iter(self._idle), None)

    def wait(self, until: float) -> None:
        """Sleep until there may be work, and at most until that monotonic time."""
        self._woken.clear()
        with self._lock:
            seconds = min(until, next(iter(self._urgent.values()), NEVER)) - time.monotonic()
        if self._timers:
            seconds = min(seconds, self._timers[0][0] - time.time())
        if not self._idle:
            self._woken.wait(max(seconds, 0))
