"""Forks the daemon's processes and keeps track of them."""

import ctypes
import gc
import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NoReturn

from spamd.daemon.board import DEATHS, HEARTBEATS, MAX_ROWS, Board

log = logging.getLogger(__name__)

Role = Literal["worker", "learner"]

PR_SET_PDEATHSIG = 1
PR_SET_NAME = 15
SETTLED_SECONDS = 2.0  # a process that fails younger than this is replaced ever more slowly
FIRST_DELAY_SECONDS = 0.02
MAX_DELAY_SECONDS = 2.0


@dataclass
class Child:
    pid: int
    role: Role
    plan: int
    row: int
    born: float = field(default_factory=time.monotonic)
    told: signal.Signals | None = None
    heartbeats: float = 0
    silence: float = 0


class Children:
    def __init__(self, board: Board) -> None:
        self.stopping = False  # then a child may have got the signal too, and end untold
        self._board = board
        self._alive: dict[int, Child] = {}
        self._delay = {"worker": 0.0, "learner": 0.0}
        self._not_before = {"worker": 0.0, "learner": 0.0}

    def __iter__(self) -> Iterator[Child]:
        return iter(self._alive.values())

    def of(self, role: Role) -> list[Child]:
        return [child for child in self if child.role == role]

    def start(self, role: Role, plan: int, work: Callable[[], None]) -> None:
        """Fork, unless it is too soon after a failure. The child starts with SIGTERM and SIGUSR1
        blocked, and unblocks them when it is able to act on them.
        """
        if time.monotonic() < self._not_before[role] or len(self._alive) + 1 >= MAX_ROWS:
            return
        row, parent = self._board.vacant_row(child.row for child in self), os.getpid()
        gc.freeze()  # else a collection in the child would copy every shared page
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            pid = os.fork()
            if pid == 0:
                self._live(role, row, parent, work)
            self._alive[pid] = Child(pid, role, plan, row)
        except OSError as error:
            log.error("cannot start a %s: %s", role, error.strerror)
            self._back_off(role)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            gc.unfreeze()

    def tell(self, child: Child, order: signal.Signals) -> None:
        if child.told not in (order, signal.SIGKILL):
            child.told = order
            os.kill(child.pid, order)

    def reap(self) -> None:
        for child in list(self):
            pid, status = os.waitpid(child.pid, os.WNOHANG)
            if not pid:
                continue
            del self._alive[pid]
            self._board.vacate(child.row)
            code = os.waitstatus_to_exitcode(status)
            if code or not (child.told or self.stopping):
                how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
                log.error("%s %d died: %s", child.role, pid, how)
                self._board.own[DEATHS] += 1
                from_outside = code in (0, -signal.SIGKILL)
                if from_outside or time.monotonic() - child.born > SETTLED_SECONDS:
                    self._delay[child.role] = 0
                self._back_off(child.role)

    def kill_hung(self, elapsed: float, limit: float) -> None:
        for child in self:
            heartbeats = self._board.row(child.row)[HEARTBEATS]
            child.silence = child.silence + elapsed if heartbeats == child.heartbeats else 0
            child.heartbeats = heartbeats
            if child.silence > limit and child.told != signal.SIGKILL:
                log.error("%s %d has hung for %d seconds", child.role, child.pid, limit)
                self.tell(child, signal.SIGKILL)

    def _back_off(self, role: Role) -> None:
        self._not_before[role] = time.monotonic() + self._delay[role]
        self._delay[role] = min(2 * self._delay[role] or FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS)

    def _live(self, role: Role, row: int, parent: int, work: Callable[[], None]) -> NoReturn:
        code = 1
        try:
            self._board.sit(row)
            prctl = ctypes.CDLL(None).prctl
            prctl(PR_SET_NAME, f"spamd-{role}".encode())
            prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
            if os.getppid() == parent:  # else it died before we asked to die with it
                _leave_signals_to_supervisor()
                work()
                code = 0
        except BaseException:
            log.exception("a %s failed", role)
        finally:
            os._exit(code)


def _leave_signals_to_supervisor() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # A terminal sends these to the whole process group.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGTERM, signal.SIGUSR1])
