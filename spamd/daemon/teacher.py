"""The learner's one Trainer, shared by its threads, with a log line and a count for each lesson."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from spamd.daemon.board import CORRECTIONS, LESSONS, Board
from spamd.daemon.deliveries import WaitingDeliveries
from spamd.daemon.log import Fields, Log
from spamd.daemon.receipt import Receipt
from spamd.engine.lesson import Lesson
from spamd.engine.trainer import Trainer
from spamd.errors import StoreError
from spamd.labels import Outcome, Verdict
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

    def report(self, receipts: Sequence[Receipt]) -> None:
        """Log and count lessons that a command has put into the store by itself."""
        self.with_trainer(lambda trainer: self._report(trainer, receipts))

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
        outcomes = trainer.apply(lessons)
        self._report(trainer, map(Receipt.of, lessons, outcomes))
        return outcomes

    def _report(self, trainer: Trainer, receipts: Iterable[Receipt]) -> None:
        counts = self._board.own
        for receipt in receipts:
            counts[LESSONS[receipt.source, receipt.label, receipt.outcome]] += 1
            corrects = None
            with suppress(StoreError):  # the lesson is safe, and its caller must hear so
                corrects = self._corrected_verdict(trainer, receipt)
            if corrects and receipt.label:
                counts[CORRECTIONS[corrects, receipt.label]] += 1
            fields: Fields = {
                "outcome": receipt.outcome,
                "label": receipt.label,
                "source": receipt.source,
                "user": receipt.user or None,
                "corrects": corrects,
                "id": receipt.message_id,
            }
            self._events.event("lesson", fields)

    def _corrected_verdict(self, trainer: Trainer, receipt: Receipt) -> Verdict | None:
        """The verdict given at delivery, if this lesson is its user's word against it."""
        user, digest, label, source, outcome, _ = receipt
        is_news = outcome in (Outcome.LEARNED, Outcome.RELABELLED)
        if not (user and label and is_news and source.explicit):
            return None
        delivery = self._waiting.find(user, digest) or trainer.deliveries.find(user, digest)
        verdict = delivery.score.verdict if delivery else None
        return verdict if (verdict, label) in CORRECTIONS else None
