"""Reads and sets how Linux schedules a child, which it does for each thread apart."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple


class Status(NamedTuple):
    wants_core: bool
    ticks: int  # of CPU time, in hundredths of a second
    last_core: int


def statuses(pid: int) -> list[Status]:
    found = []
    for thread in _threads(pid):
        with suppress(OSError), open(f"/proc/{pid}/task/{thread}/stat", "rb", buffering=0) as file:
            if fields := file.readall().rpartition(b")")[2].split():  # proc_pid_stat(5), from 3 on
                ticks = int(fields[11]) + int(fields[12])
                found.append(Status(fields[0] == b"R", ticks, int(fields[36])))
    return found


def set_class(pid: int, policy: int) -> None:
    _for_each(pid, lambda thread: os.sched_setscheduler(thread, policy, os.sched_param(0)))


def set_cores(pid: int, cores: set[int]) -> None:
    _for_each(pid, lambda thread: os.sched_setaffinity(thread, cores))


def _for_each(pid: int, change: Callable[[int], None]) -> None:
    done: set[int] = set()
    while threads := _threads(pid) - done:  # a new thread takes after the one that started it
        for thread in threads:
            with suppress(OSError):  # it has just ended, or a sandbox forbids this
                change(thread)
        done |= threads


def _threads(pid: int) -> set[int]:
    with suppress(OSError):  # with no /proc, the child is left as it is
        return set(map(int, os.listdir(f"/proc/{pid}/task")))
    return set()
