"""Trains weights on errors: dual coordinate ascent on the hinge loss, one lesson at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from spamd.models.members import Weights

POOL = 1000  # the latest lessons that fell inside the margin
REVISITS = 20  # of those, for each new one
MAX_COEFFICIENT = 4
SMALLEST_STEP = Weights.UNIT // 100
_STRIDE = 1_000_003  # a prime, so that it visits each place in a pool of any size


@dataclass(slots=True)
class Support:
    """A lesson that fell inside the margin."""

    id: int
    spam: bool
    influence: float  # scales the limit on its coefficient
    turn: int  # when it was trained
    coefficient: int = 0  # in `Weights.UNIT`s
    # What its revisits did to the others, as pairs of id and change, so that it can be undone.
    side_effects: list[int] = field(default_factory=list)
    reading: bytes | None = None


class HingeTrainer:
    def __init__(
        self, weights: Weights, pool: Iterable[Support], read: Callable[[int], bytes]
    ) -> None:
        """`pool` is oldest first. `read` gives the reading of an earlier lesson, by its id."""
        self.pool = list(pool)
        self.changed: dict[int, Support] = {}
        self._weights = weights
        self._read = read

    def learn(self, lesson: Support, seed: int) -> None:
        """Take a step on a lesson that is inside the margin, and settle its neighbours."""
        self._step(lesson)
        pool = self.pool
        for visit in range(min(REVISITS, len(pool))):
            other = pool[(seed + visit * _STRIDE) % len(pool)]
            if change := self._step(other):
                lesson.side_effects += (other.id, change)
        self._step(lesson)
        self.changed[lesson.id] = lesson
        pool.append(lesson)
        if len(pool) > POOL:
            pool.pop(0).reading = None

    def shift(self, lesson: Support, change: int) -> None:
        sign = 1 if lesson.spam else -1
        old, lesson.coefficient = lesson.coefficient, lesson.coefficient + change
        self._weights.reweigh(self._reading(lesson), sign * old, sign * lesson.coefficient)
        self.changed[lesson.id] = lesson

    def _step(self, lesson: Support) -> int:
        """Move the lesson to the edge of the margin, as far as its coefficient may go."""
        score = self._weights.log_ratio(self._reading(lesson))
        wanted = lesson.coefficient + (1 - (score if lesson.spam else -score)) * Weights.UNIT
        limit = MAX_COEFFICIENT * Weights.UNIT * lesson.influence
        change = int(0 if wanted < 0 else limit if wanted > limit else wanted) - lesson.coefficient
        if -SMALLEST_STEP < change < SMALLEST_STEP:
            return 0
        self.shift(lesson, change)
        return change

    def _reading(self, lesson: Support) -> bytes:
        if lesson.reading is None:
            lesson.reading = self._read(lesson.id)
        return lesson.reading
