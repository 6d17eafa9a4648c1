"""A configured model: one of M1 to M4 with its tables, fitted by counts or on errors.

A member reads a message once, into a `bytes` array of slots. It scores and learns that reading.
"""

from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import log

from spamd.models import counts, emphasis
from spamd.models.contexts import Contexts, Sequences
from spamd.models.slots import HashedSlots
from spamd.models.table import Table

Lessons = Sequence[int]
"""How many lessons of each class were counted: ham, then spam."""

_hashed_slots = cache(HashedSlots)


class Member(ABC):
    bits: int  # each of its tables has 2**bits slots
    table_count: int
    tables: list[Table]

    def __init__(self, contexts: Contexts) -> None:
        self._contexts = contexts
        self._slots = _hashed_slots(self.bits)

    @property
    def size(self) -> int:
        """Of the buffer that it needs, in bytes."""
        return 4 * self.table_count << self.bits

    def attach(self, buffer: memoryview) -> None:
        self.tables = [Table(buffer, lane, self.table_count) for lane in range(self.table_count)]

    def read(self, sequences: Sequence[Sequences]) -> bytes:
        """Each cell once, however often it occurs."""
        return self._slots.distinct(self._cells(sequences))

    def each_slot(self, sequences: Sequence[Sequences]) -> bytes:
        """The slot of each symbol's cell."""
        return self._slots.each(self._cells(sequences))

    def log_ratio(self, reading: bytes, lessons: Lessons) -> float:
        """The evidence for spam over ham."""
        return counts.total(self._terms(reading, lessons))

    def score(self, reading: bytes, lessons: Lessons) -> float:
        return self.log_ratio(reading, lessons) / self.norm(reading)

    def norm(self, reading: bytes) -> float:
        """What to divide the log ratio by, for long and short messages to compare."""
        return max(len(reading) // 4, 1)

    def shares(self, sequences: Sequence[Sequences], lessons: Lessons) -> list[float]:
        """Each symbol's part of the log ratio."""
        reading, slots = self.read(sequences), array("I", self.each_slot(sequences))
        term = dict(
            zip(array("I", reading), array("d", self._terms(reading, lessons)), strict=True)
        )
        occurrences = Counter(slots)
        return [term[slot] / occurrences[slot] for slot in slots]

    def count(self, reading: bytes, spam: bool, amount: int) -> None:
        self.tables[spam].add(reading, amount)

    def _cells(self, sequences: Sequence[Sequences]) -> bytes:
        return b"".join(map(self._contexts.cells, sequences))

    @abstractmethod
    def _terms(self, reading: bytes, lessons: Lessons) -> bytes: ...


class Chain(Member):
    """The textbook model: a likelihood for each class, symbol by symbol, smoothed toward R."""

    bits = 20
    table_count = 2

    def __init__(
        self, contexts: Contexts, alphabet: int, smoothing: float, learns_ham: bool
    ) -> None:
        super().__init__(contexts)
        self._alphabet = alphabet
        self._smoothing = smoothing
        self._learns_ham = learns_ham

    def read(self, sequences: Sequence[Sequences]) -> bytes:
        """The cell of each symbol, then the row of each."""
        rows = b"".join(map(self._contexts.rows, sequences))
        return self._slots.each(self._cells(sequences) + rows)

    def norm(self, reading: bytes) -> float:
        return max(len(reading) // 8, 1) * log(self._alphabet) / log(256)

    def shares(self, sequences: Sequence[Sequences], lessons: Lessons) -> list[float]:
        return array("d", self._terms(self.read(sequences), lessons)).tolist()

    def count(self, reading: bytes, spam: bool, amount: int) -> None:
        if spam or self._learns_ham:  # an empty table is R
            super().count(reading, spam, amount)

    def _terms(self, reading: bytes, lessons: Lessons) -> bytes:
        cells, rows = reading[: len(reading) // 2], reading[len(reading) // 2 :]
        ham, spam = (
            counts.log_likelihoods(table.at(cells), table.at(rows), self._alphabet, self._smoothing)
            for table in self.tables
        )
        return counts.difference(spam, ham)


class Frequencies(Member):
    """Counts the lessons of each class that hold a token."""

    bits = 19
    table_count = 2

    def __init__(self, contexts: Contexts, smoothing: float = 1) -> None:
        super().__init__(contexts)
        self._smoothing = smoothing

    def _terms(self, reading: bytes, lessons: Lessons) -> bytes:
        ham, spam = self.tables
        return counts.frequency_log_odds(
            spam.at(reading), ham.at(reading), lessons[1], lessons[0], self._smoothing
        )


class Weights(Member):
    """A weight for each cell: the sum of the coefficients of the lessons that hold it.

    Its log ratio is 1 or -1 at the edges of the margin, whatever the length of the message.
    """

    bits = 18
    table_count = 3  # ham and spam counts, for the emphasis, then the weights
    UNIT = 2**20  # the table's whole number for a weight of 1

    def log_ratio(self, reading: bytes, lessons: Lessons) -> float:
        return self.weigh(reading, lessons)[0]

    score = log_ratio

    def weigh(self, reading: bytes, lessons: Lessons) -> tuple[float, float]:
        """The log ratio, and how large a coefficient would move it by one."""
        total, length = emphasis.weigh(self.tables[0].three_lanes_at(reading), *lessons)
        return total / length / self.UNIT, self.UNIT / length

    def norm(self, reading: bytes) -> float:
        return 1

    def shift(self, reading: bytes, spam: bool, change: int) -> None:
        """Add to a lesson's coefficient."""
        self.tables[2].add(reading, change if spam else -change)

    def _terms(self, reading: bytes, lessons: Lessons) -> bytes:
        scale = self.weigh(reading, lessons)[1] / self.UNIT**2
        weights = array("i", self.tables[2].at(reading))
        stresses = emphasis.emphases(self.tables[0].three_lanes_at(reading), *lessons)
        pairs = zip(weights, array("f", stresses), strict=True)
        return array("d", [weight * stress * scale for weight, stress in pairs]).tobytes()
