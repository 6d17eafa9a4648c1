"""The learner's one Trainer, shared by its threads, with a log line and a count for each lesson."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from spamd.daemon.board import CORRECTIONS, LESSONS, Board
from spamd.daemon.deliveries import WaitingDeliveries
from spamd.daemon.log import Log, message_id
from spamd.engine.lesson import Lesson
from spamd.engine.trainer import Trainer
from spamd.labels import Outcome
from spamd.settings import Settings
from spamd.store.deliveries import Delivery

T = TypeVar("T")


class Teacher:
    def __init__(
        self, settings: Settings, waiting: WaitingDeliveries, board: Board, events: Log
    ) -> None:
        self._settings = settings
        self._waiting = waiting
        self._board = board
        self._events = events
        # Unlike a lock, a queue is fair: a long run of moves cannot keep a command waiting.
        self._thread = ThreadPoolExecutor(1, "trainer")
        self._trainer: Trainer | None = None

    def teach(self, lessons: Sequence[Lesson]) -> list[Outcome]:
        return self.with_trainer(lambda trainer: self._apply(trainer, lessons))

    def delivery(self, user: str, digest: bytes) -> Delivery | None:
        return self._waiting.find(user, digest) or self.with_trainer(
            lambda trainer: trainer.deliveries.find(user, digest)
        )

    def with_trainer(self, work: Callable[[Trainer], T]) -> T:
        """Do the work in its turn. Raises `StoreError`, also while the store cannot be opened."""
        return self._thread.submit(lambda: work(self._opened())).result()

    def close(self) -> None:
        if self._trainer:
            self.with_trainer(Trainer.close)

    def _opened(self) -> Trainer:
        self._trainer = self._trainer or Trainer(self._settings)
        return self._trainer

    def _apply(self, trainer: Trainer, lessons: Sequence[Lesson]) -> list[Outcome]:
        # Looked up first, so that nothing can fail between the commit and the answer.
        deliveries = [self._delivery_of(trainer, lesson) for lesson in lessons]
        outcomes = trainer.apply(lessons)
        for lesson, outcome, delivery in zip(lessons, outcomes, deliveries, strict=True):
            self._report(lesson, outcome, delivery)
        return outcomes

    def _delivery_of(self, trainer: Trainer, lesson: Lesson) -> Delivery | None:
        if not (lesson.user and lesson.source.explicit):
            return None
        key = lesson.user, lesson.digest
        return self._waiting.find(*key) or trainer.deliveries.find(*key)

    def _report(self, lesson: Lesson, outcome: Outcome, delivery: Delivery | None) -> None:
        counts = self._board.own
        counts[LESSONS[lesson.source, lesson.label, outcome]] += 1
        corrects = None
        changed = outcome in (Outcome.LEARNED, Outcome.RELABELLED)
        if changed and delivery and lesson.label and delivery.score.verdict != lesson.label.value:
            corrects = delivery.score.verdict
            counts[CORRECTIONS[corrects, lesson.label]] += 1
        self._events.event(
            "lesson",
            {
                "outcome": outcome,
                "label": lesson.label,
                "source": lesson.source,
                "user": lesson.user or None,
                "corrects": corrects,
                "id": message_id(lesson.zones.header),
            },
        )
