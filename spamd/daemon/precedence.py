"""Has the learner give way to mail, without letting it starve.

Even a nice process keeps its core for milliseconds, and mail waits for them at every step. One of
the idle class is put aside at once, but on a busy machine it hardly runs at all. So the learner is
of that class only while mail flows and there is time left over for it.

Where cores are few, it then also keeps to one. Left free, it follows the idle time from core to
core, and Linux moves waiting work only to a core that is truly idle. Where they are many, being
tied to a busy one would slow it for nothing.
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
FEW_CORES = 2
_STATE, _USER_TICKS, _SYSTEM_TICKS, _LAST_CORE = 0, 11, 12, 36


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
            (_give_way if wanted else _come_back)(learner.pid)
        self.giving_way = learner.pid if wanted else None

    def _is_starved(self, pid: int) -> bool:
        """Whether it wanted a core at each of the last looks, and had next to none."""
        threads = [fields for thread in _threads(pid) if (fields := _status(pid, thread))]
        if not any(fields[_STATE] == b"R" for fields in threads):
            self._ticks.clear()
            return False
        ticks = sum(int(fields[_USER_TICKS]) + int(fields[_SYSTEM_TICKS]) for fields in threads)
        self._ticks.append(ticks)
        return len(self._ticks) == STARVED_LOOKS and ticks - self._ticks[0] < STARVED_TICKS


def _give_way(pid: int) -> None:
    cores = os.sched_getaffinity(0)
    if len(cores) <= FEW_CORES and (fields := _status(pid, pid)):
        cores = {int(fields[_LAST_CORE])}
    _schedule(pid, os.SCHED_IDLE, cores)


def _come_back(pid: int) -> None:
    _schedule(pid, os.SCHED_OTHER, os.sched_getaffinity(0))


def _schedule(pid: int, policy: int, cores: set[int]) -> None:
    done: set[int] = set()
    while threads := _threads(pid) - done:  # a new thread takes after the one that started it
        for thread in threads:
            with suppress(OSError):  # it has just ended, or a sandbox has no such class
                os.sched_setscheduler(thread, policy, os.sched_param(0))
                os.sched_setaffinity(thread, cores)
        done |= threads


def _threads(pid: int) -> set[int]:
    with suppress(OSError):  # with no /proc, the learner is left as it is
        return set(map(int, os.listdir(f"/proc/{pid}/task")))
    return set()


def _status(pid: int, thread: int) -> list[bytes]:
    """The fields of proc_pid_stat(5) after the name, or none if it has just ended."""
    with suppress(OSError), open(f"/proc/{pid}/task/{thread}/stat", "rb", buffering=0) as file:
        return file.readall().rpartition(b")")[2].split()
    return []
