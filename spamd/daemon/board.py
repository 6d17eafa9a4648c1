"""Numbers that the daemon's processes share.

Each process writes only its own row, so nothing is locked. A row passes on to a later process
with its counts still in it, so totals never fall.
"""

import mmap
from bisect import bisect_left
from collections.abc import Iterable
from enum import StrEnum
from itertools import count
from typing import TypeVar

from spamd.labels import Label, Outcome, Source, Verdict

T = TypeVar("T")

MAX_ROWS = 2048
INTERFACES = ("smtp", "lmtp", "spamc", "milter")
DELAY_BOUNDS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0)


class Cause(StrEnum):
    """Why a message went on unscored."""

    ERROR = "error"
    SIZE = "size"
    TABLES = "tables"
    TIMEOUT = "timeout"


_columns = count()


def _column_for_each(keys: Iterable[T]) -> dict[T, int]:
    return {key: next(_columns) for key in keys}


# What a process says of itself. These are wiped when it ends.
ACCEPTING = next(_columns)  # 1 while a worker takes new connections
LEARNING = next(_columns)  # 1 while the learner answers on the control socket
CONNECTIONS = next(_columns)
HEARTBEATS = next(_columns)
BACKLOG = next(_columns)
STORE_UP = next(_columns)
REFRESHED = next(_columns)  # 1 once the learner has seen to the tables
MAY_GIVE_WAY = next(_columns)  # 1 if the learner can be brought back from the idle class

_FIRST_COUNTER = DELAY_SUM = next(_columns)
DELAYS = _column_for_each((*DELAY_BOUNDS, float("inf")))
MESSAGES = _column_for_each((via, verdict) for via in INTERFACES for verdict in Verdict)
UNSCORED = _column_for_each(Cause)
LESSONS = _column_for_each(
    (source, label, outcome) for source in Source for label in (*Label, None) for outcome in Outcome
)
CORRECTIONS = _column_for_each(
    (verdict, label) for verdict in Verdict for label in Label if verdict.value != label.value
)
ACCEPTED = next(_columns)
LOST_LOG_LINES = next(_columns)
LOST_DELIVERIES = next(_columns)
DEATHS = next(_columns)
FAILED_RELOADS = next(_columns)

_WIDTH = next(_columns)
_DELAY_COLUMNS = tuple(DELAYS.values())


class Board:
    def __init__(self) -> None:
        self._cells = memoryview(mmap.mmap(-1, (1 + MAX_ROWS * _WIDTH) * 8)).cast("d")
        self.sit(0)

    def sit(self, number: int) -> None:
        """Make this row the calling process's own."""
        self.own = self.row(number)

    def row(self, number: int) -> "memoryview[float]":
        return self._cells[1 + number * _WIDTH : 1 + (number + 1) * _WIDTH]

    def vacant_row(self, taken: Iterable[int]) -> int:
        number = min(set(range(1, MAX_ROWS)).difference(taken))
        self._cells[0] = max(self._cells[0], number)  # the last row in use: readers stop there
        return number

    def vacate(self, number: int) -> None:
        row = self.row(number)
        for column in range(_FIRST_COUNTER):
            row[column] = 0

    def column(self, column: int) -> "memoryview[float]":
        return self._cells[1 + column : 1 + (int(self._cells[0]) + 1) * _WIDTH : _WIDTH]

    def total(self, column: int) -> float:
        return sum(self.column(column))

    def count_delay(self, seconds: float) -> None:
        self.own[_DELAY_COLUMNS[bisect_left(DELAY_BOUNDS, seconds)]] += 1
        self.own[DELAY_SUM] += seconds
