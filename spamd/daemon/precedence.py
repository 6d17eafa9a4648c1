"""Has the learner give way to mail, without letting it starve.

Even a nice process keeps its core for milliseconds, and mail waits for them at every step. One of
the idle class is put aside at once, but on a busy machine it hardly runs at all. So the learner is
of that class only while mail flows and there is time left over for it.
"""

import os
import time
from collections import deque
from contextlib import suppress

from spamd.daemon.board import DELAY_SUM, MAY_GIVE_WAY, Board
from spamd.daemon.children import Child

NICENESS = 5
LOOK_SECONDS = 0.25  # also a starved learner's turn; short, since mail may queue up meanwhile
LULL_SECONDS = 1.0  # without mail, after which there is nothing to give way to
STARVED_LOOKS = 3
STARVED_TICKS = 2  # hundredths of a second
_STATE, _USER_TICKS, _SYSTEM_TICKS = 2, 13, 14  # in proc_pid_stat(5), for a name with no space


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

    def look(self, learner: Child) -> None:
        now = time.monotonic()
        if now < self._next_look or not self._board.row(learner.row)[MAY_GIVE_WAY]:
            return
        self._next_look = now + LOOK_SECONDS
        if (scoring_time := self._board.total(DELAY_SUM)) != self._scoring_time:
            self._scoring_time, self._mail_until = scoring_time, now + LULL_SECONDS
        wanted = now < self._mail_until and not self._is_starved(learner.pid)
        if wanted != (self.giving_way == learner.pid):
            _set_class(learner.pid, idle=wanted)
        self.giving_way = learner.pid if wanted else None

    def _is_starved(self, pid: int) -> bool:
        """Whether it wanted a core at each of the last looks, and had next to none."""
        wants_core, ticks = False, 0
        for thread in _threads(pid):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/stat", "rb", 0) as file:
                fields = file.read().split()
                wants_core |= fields[_STATE] == b"R"
                ticks += int(fields[_USER_TICKS]) + int(fields[_SYSTEM_TICKS])
        if not wants_core:
            self._ticks.clear()
            return False
        self._ticks.append(ticks)
        return len(self._ticks) == STARVED_LOOKS and ticks - self._ticks[0] < STARVED_TICKS


def _set_class(pid: int, *, idle: bool) -> None:
    policy = os.SCHED_IDLE if idle else os.SCHED_OTHER
    done: set[int] = set()
    while threads := _threads(pid) - done:  # a new thread takes after the one that started it
        for thread in threads:
            with suppress(OSError):  # it has just ended, or a sandbox has no such class
                os.sched_setscheduler(thread, policy, os.sched_param(0))
        done |= threads


def _threads(pid: int) -> set[int]:
    with suppress(OSError):  # with no /proc, the learner is left as it is
        return set(map(int, os.listdir(f"/proc/{pid}/task")))
    return set()
