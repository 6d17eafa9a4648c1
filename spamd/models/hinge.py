"""Trains weights on errors: dual coordinate ascent on the hinge loss, one lesson at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from spamd.models.members import Lessons, Weights

POOL = 1000  # the latest lessons that fell inside the margin
MISTAKE_GOAL = 1.6  # a mistake is pushed past the margin, so that its like is not merely unsure
MOST_MARGINS = 4  # that one lesson may move its own score by
LEAST_MARGINS = 0.01  # a smaller step is not worth taking
_STRIDE = 1_000_003  # a prime, so that it visits each place in a pool of any size


@dataclass(slots=True)
class Support:
    """A lesson that fell inside the margin."""

    id: int
    spam: bool
    influence: float  # scales the limit on its coefficient
    turn: int  # when it was trained
    goal: float  # the score that it should reach, on its own side
    coefficient: int = 0
    # What its revisits did to the others, as pairs of id and change, so that it can be undone.
    side_effects: list[int] = field(default_factory=list)
    reading: bytes | None = None


class HingeTrainer:
    def __init__(
        self,
        weights: Weights,
        lessons: Lessons,
        pool: Iterable[Support],
        read: Callable[[int], bytes],
    ) -> None:
        """`lessons` is kept up to date by the caller, and `pool` is oldest first.

        `read` gives the reading of an earlier lesson, by its id.
        """
        self.pool = list(pool)
        self.changed: dict[int, Support] = {}
        self._weights = weights
        self._lessons = lessons
        self._read = read

    def learn(self, lesson: Support, seed: int, revisits: int) -> None:
        """Take a step on a lesson that falls short of its goal, and on so many of the pool."""
        if not self._step(lesson):
            return
        pool = self.pool
        for visit in range(min(revisits, len(pool))):
            other = pool[(seed + visit * _STRIDE) % len(pool)]
            if change := self._step(other):
                lesson.side_effects += (other.id, change)
        self._step(lesson)
        self.changed[lesson.id] = lesson
        pool.append(lesson)
        if len(pool) > POOL:
            pool.pop(0).reading = None

    def shift(self, lesson: Support, change: int) -> None:
        lesson.coefficient += change
        self._weights.shift(self._reading(lesson), lesson.spam, change)
        self.changed[lesson.id] = lesson

    def _step(self, lesson: Support) -> int:
        """Move the lesson to its goal, as far as its coefficient may go."""
        score, margin = self._weights.weigh(self._reading(lesson), self._lessons)
        wanted = lesson.coefficient + (lesson.goal - (score if lesson.spam else -score)) * margin
        limit = MOST_MARGINS * margin * lesson.influence
        change = int(0 if wanted < 0 else limit if wanted > limit else wanted) - lesson.coefficient
        if abs(change) < LEAST_MARGINS * margin:
            return 0
        self.shift(lesson, change)
        return change

    def _reading(self, lesson: Support) -> bytes:
        if lesson.reading is None:
            lesson.reading = self._read(lesson.id)
        return lesson.reading
