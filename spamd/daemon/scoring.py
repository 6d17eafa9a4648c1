"""Scores a message for its users within a deadline, and never raises."""

import asyncio
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import NamedTuple

from spamd.daemon.board import Cause
from spamd.daemon.log import describe
from spamd.daemon.message_id import message_id
from spamd.engine.scorer import Scorer
from spamd.errors import StoreError
from spamd.labels import Score
from spamd.message.digest import digest
from spamd.message.zones import read_zones
from spamd.settings import Settings

# Up to these, the work takes about as long as handing it to a thread would.
INLINE_BYTES = 256 * 1024
INLINE_USERS = 8
THREADS = 2


class Failure(NamedTuple):
    cause: Cause
    reason: str


class Scored(NamedTuple):
    scores: Sequence[Score | Failure]  # one for each user
    digest: bytes = b""
    message_id: str | None = None


class _Overdue(BaseException):
    """Not an `Exception`, which code that copes with bad mail would catch."""


def _on_alarm(*_: object) -> None:
    raise _Overdue


class Scoring:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._seconds = settings.limits.score_seconds
        self._overdue = Failure(Cause.TIMEOUT, f"took over limits.score_seconds ({self._seconds})")
        self._threads = ThreadPoolExecutor(THREADS, "scoring")
        self._local = threading.local()
        signal.signal(signal.SIGALRM, _on_alarm)

    async def score(self, message: bytes, users: Sequence[str], identify: bool) -> Scored:
        """`identify` asks for the digest too."""
        try:
            if len(message) <= INLINE_BYTES and len(users) <= INLINE_USERS:
                return self._score_inline(message, users, identify)
            async with asyncio.timeout(self._seconds):
                job = self._threads.submit(self._score, message, users, identify)
                return await asyncio.wrap_future(job)
        except (_Overdue, TimeoutError):
            return Scored([self._overdue] * len(users))
        except Exception as error:
            return Scored([_failure(error)] * len(users))

    def _score_inline(self, message: bytes, users: Sequence[str], identify: bool) -> Scored:
        try:
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            return self._score(message, users, identify)
        except _Overdue:
            self._local.scorer = None  # it may have been stopped halfway through a change
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _score(self, message: bytes, users: Sequence[str], identify: bool) -> Scored:
        deadline = perf_counter() + self._seconds
        scorer = self._local.scorer = getattr(self._local, "scorer", None) or Scorer(self._settings)
        zones = read_zones(message)
        scores: list[Score | Failure] = []
        for user in users:
            if perf_counter() > deadline:  # nothing else stops a thread
                raise TimeoutError
            try:
                scores.append(scorer.score(zones, user))
            except Exception as error:  # one user's damaged table is no other user's loss
                scores.append(_failure(error))
        return Scored(scores, digest(message) if identify else b"", message_id(zones.header))


def _failure(error: Exception) -> Failure:
    return Failure(Cause.TABLES if isinstance(error, StoreError) else Cause.ERROR, describe(error))
