"""Has the learner give way to mail, without letting it starve.

Even a nice process keeps its core for milliseconds, and mail waits for them at every step. One of
the idle class is put aside at once, but on a busy machine it hardly runs at all. So the learner is
of that class only while mail flows and there is time left over for it.

On two cores, Linux often queues all the workers on one, and for tens of milliseconds if the learner
has the other. So there, while it gives way, the learner and each worker keep to a core.
"""

import os
import time
from collections import deque
from collections.abc import Sequence
from itertools import cycle

from spamd.daemon import threads
from spamd.daemon.board import DELAY_SUM, MAY_GIVE_WAY, Board
from spamd.daemon.children import Child

NICENESS = 5
LOOK_SECONDS = 0.25  # also a starved learner's turn; short, since mail may queue up meanwhile
LULL_SECONDS = 1.0  # without mail, after which there is nothing to give way to
STARVED_LOOKS = 3
STARVED_TICKS = 2  # hundredths of a second
CROWDED_CORES = 2


def become_nice() -> bool:
    """Returns whether this process could be brought back from the idle class to what it is.

    That takes the same right as to come back from a higher niceness: see sched(7).
    """
    usual = os.nice(0) + NICENESS
    if os.nice(NICENESS + 1) <= usual:  # there is none higher
        return False
    try:
        os.nice(-1)
    except PermissionError:
        return False
    return os.sched_getscheduler(0) == os.SCHED_OTHER


class Precedence:
    """Kept by the supervisor, since a starved learner could not help itself."""

    def __init__(self, board: Board) -> None:
        self.giving_way: int | None = None  # a pid; then `look` is due again in LOOK_SECONDS
        self._board = board
        self._next_look = 0.0
        self._scoring_time = 0.0
        self._mail_until = 0.0
        self._ticks: deque[int] = deque(maxlen=STARVED_LOOKS)  # while it has wanted a core
        self._learners_core = 0
        self._tied: set[int] = set()  # pids

    def look(self, learner: Child, workers: Sequence[Child]) -> None:
        now = time.monotonic()
        if now < self._next_look:
            return
        self._next_look = now + LOOK_SECONDS
        if (scoring_time := self._board.total(DELAY_SUM)) != self._scoring_time:
            self._scoring_time, self._mail_until = scoring_time, now + LULL_SECONDS
        may = bool(self._board.row(learner.row)[MAY_GIVE_WAY])
        wanted = may and now < self._mail_until and not self._is_starved(learner.pid)
        if wanted != (self.giving_way == learner.pid):
            threads.set_class(learner.pid, os.SCHED_IDLE if wanted else os.SCHED_OTHER)
        self.giving_way = learner.pid if wanted else None
        self._share_out_cores(learner, workers)

    def _is_starved(self, pid: int) -> bool:
        """Whether it wanted a core at each of the last looks, and had next to none."""
        statuses = threads.statuses(pid)
        if not (cores := [status.last_core for status in statuses if status.wants_core]):
            self._ticks.clear()
            return False
        self._learners_core = cores[0]
        self._ticks.append(ticks := sum(status.ticks for status in statuses))
        return len(self._ticks) == STARVED_LOOKS and ticks - self._ticks[0] < STARVED_TICKS

    def _share_out_cores(self, learner: Child, workers: Sequence[Child]) -> None:
        """The learner stays where it is. Workers that take no new connections go anywhere."""
        cores = os.sched_getaffinity(0)
        pids = [learner.pid, *(worker.pid for worker in workers if not worker.told)]
        tied = set(pids) if self.giving_way and len(cores) == CROWDED_CORES < len(pids) else set()
        if tied and tied != self._tied:
            in_turn = cycle(sorted(cores, key=lambda core: core != self._learners_core))
            for pid, core in zip(pids, in_turn, strict=False):
                threads.set_cores(pid, {core})
        for child in (learner, *workers):
            if child.pid in self._tied - tied:
                threads.set_cores(child.pid, cores)
        self._tied = tied
