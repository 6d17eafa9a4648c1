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
from spamd.message.digest import digest, digest_in_steps
from spamd.message.pauses import OutOfTimeError, within
from spamd.message.zones import read_zones
from spamd.settings import Settings

# Beyond any of these, a thread does the work. Below them, handing it over would not pay.
INLINE_SECONDS = 0.005  # to read the message; the thread then starts again
INLINE_BYTES = 4 * 2**20
INLINE_USERS = 8
THREADS = 2


class Failure(NamedTuple):
    cause: Cause
    reason: str


class Scored(NamedTuple):
    scores: Sequence[Score | Failure]  # one for each user
    message_id: str | None = None
    digest: bytes = b""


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
            is_small = len(message) <= INLINE_BYTES and len(users) <= INLINE_USERS
            if is_small and (scored := self._score_inline(message, users)):
                return scored._replace(digest=await _digest(message)) if identify else scored
            async with asyncio.timeout(self._seconds):
                job = self._threads.submit(self._score_slowly, message, users, identify)
                return await asyncio.wrap_future(job)
        except (_Overdue, TimeoutError, OutOfTimeError):
            return Scored([self._overdue] * len(users))
        except Exception as error:
            return Scored([_failure(error)] * len(users))

    def _score_inline(self, message: bytes, users: Sequence[str]) -> Scored | None:
        """None if the message turns out to be slow to read."""
        try:
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            return self._score(message, users, INLINE_SECONDS)
        except OutOfTimeError:
            return None
        except _Overdue:
            self._local.scorer = None  # it may have been stopped halfway through a change
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _score_slowly(self, message: bytes, users: Sequence[str], identify: bool) -> Scored:
        scored = self._score(message, users, self._seconds)
        return scored._replace(digest=digest(message)) if identify else scored

    def _score(self, message: bytes, users: Sequence[str], reading_seconds: float) -> Scored:
        deadline = perf_counter() + self._seconds
        zones = within(reading_seconds, read_zones, message)
        scorer = self._local.scorer = getattr(self._local, "scorer", None) or Scorer(self._settings)
        scores: list[Score | Failure] = []
        for user in users:
            if perf_counter() > deadline:  # the models never pause, and no alarm stops a thread
                raise TimeoutError
            try:
                scores.append(scorer.score(zones, user))
            except Exception as error:  # one user's damaged table is no other user's loss
                scores.append(_failure(error))
        return Scored(scores, message_id(zones.header))


async def _digest(message: bytes) -> bytes:
    steps = digest_in_steps(message)
    while not (result := next(steps)):
        await asyncio.sleep(0)
    return result


def _failure(error: Exception) -> Failure:
    return Failure(Cause.TABLES if isinstance(error, StoreError) else Cause.ERROR, describe(error))
