"""Gathers lessons into batches, and records a folder's state only once they are learned."""

import time
from collections.abc import Sequence
from typing import Protocol

from spamd.engine.lesson import Lesson
from spamd.labels import Label, Outcome
from spamd.store.deliveries import Delivery
from spamd.store.folders import FolderStates, States

BATCH_LESSONS = 400
BATCH_OWNERS = 200
STATE_SECONDS = 0.2  # how long a state that waits for no lesson stays unsaved
# Every batch republishes the site's tables. A quiet site gets its inferred lessons at once, and
# a busy one, after a burst of batches, gathers them for some seconds.
GATHER_SECONDS = 5.0
BURST_BATCHES = 20


class Teacher(Protocol):
    def teach(self, lessons: Sequence[Lesson]) -> list[Outcome]: ...

    def delivery(self, user: str, digest: bytes) -> Delivery | None: ...


class Outbox:
    def __init__(self, teacher: Teacher, states: FolderStates) -> None:
        self._teacher = teacher
        self._states = states
        self._lessons: list[Lesson] = []
        self._unsaved: dict[bytes, dict[bytes, bytes | None]] = {}
        self._since = 0.0
        self._next_turn = -float("inf")  # for a batch of inferred lessons

    def __len__(self) -> int:
        return len(self._lessons)

    @property
    def full(self) -> bool:
        return len(self._lessons) >= BATCH_LESSONS or len(self._unsaved) >= BATCH_OWNERS

    @property
    def due(self) -> float:
        """When to flush, on the monotonic clock."""
        if self.full or any(lesson.source.explicit for lesson in self._lessons):
            return 0.0
        if self._lessons:
            return self._next_turn
        return self._since + STATE_SECONDS if self._unsaved else float("inf")

    def states(self, owner: bytes) -> dict[bytes, bytes]:
        """The rows as they will be after the next flush."""
        rows = self._states.load(owner) | self._unsaved.get(owner, {})
        return {row_id: state for row_id, state in rows.items() if state is not None}

    def add(self, lesson: Lesson) -> None:
        self._lessons.append(lesson)

    def record(self, owner: bytes, states: States) -> None:
        """Save these rows, after every lesson that has been added so far."""
        if states:
            self._since = self._since if self._unsaved else time.monotonic()
            self._unsaved.setdefault(owner, {}).update(states)

    def flush(self) -> None:
        """On StoreError nothing is dropped. After a crash the same lessons are found again."""
        if self._lessons:
            explicit = [lesson for lesson in self._lessons if lesson.source.explicit]
            inferred = [lesson for lesson in self._lessons if not lesson.source.explicit]
            self._teacher.teach(explicit + _interleaved(inferred))
            self._lessons = []
            now = time.monotonic()
            rested = now - BURST_BATCHES * GATHER_SECONDS
            self._next_turn = min(max(self._next_turn, rested), now) + GATHER_SECONDS
        if self._unsaved:
            self._states.save(self._unsaved)
            self._unsaved = {}


def _interleaved(lessons: list[Lesson]) -> list[Lesson]:
    """Spread each label evenly, because weights trained on a run of one label lean toward it."""
    places = []
    for label in Label:
        group = [lesson for lesson in lessons if lesson.label is label]
        places += [((n + 0.5) / len(group), lesson) for n, lesson in enumerate(group)]
    return [lesson for _, lesson in sorted(places, key=lambda place: place[0])]
