"""Scores a message for its users within a deadline, and never raises."""

import asyncio
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import NamedTuple, TypeVar, TypeVarTuple

from spamd.daemon.board import Cause
from spamd.daemon.log import describe
from spamd.daemon.message_id import message_id
from spamd.engine.judge import Assessment
from spamd.engine.scorer import Scorer
from spamd.errors import StoreError
from spamd.labels import Score
from spamd.message.digest import brief_digest
from spamd.message.pauses import OutOfTimeError, within
from spamd.message.zones import Zones, read_zones
from spamd.servers.aside import LARGE_BYTES
from spamd.settings import Settings

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# Beyond this, or LARGE_BYTES, a thread reads the message. Below them, that would not pay.
INLINE_SECONDS = 0.005  # the thread then starts again
THREADS = 2


class Failure(NamedTuple):
    cause: Cause
    reason: str


class Examined(NamedTuple):
    assessment: Assessment | Failure
    deadline: float
    message_id: str | None = None
    brief_digest: bytes = b""


class _Overdue(BaseException):
    """Not an `Exception`, which code that copes with bad mail would catch."""


def _on_alarm(*_: object) -> None:
    raise _Overdue


class Scoring:
    """Only reading grows with a message, so only that may go to a thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._seconds = settings.limits.score_seconds
        self._threads = ThreadPoolExecutor(THREADS, "reading")
        self._scorer = Scorer(settings)
        signal.signal(signal.SIGALRM, _on_alarm)

    async def examine(self, message: bytes, identify: bool) -> Examined:
        """Do what is the same for all of its users. `identify` asks for the brief digest too."""
        deadline = monotonic() + self._seconds
        try:
            zones, identity = await self._read(message, identify, deadline)
            assessment = self._step(deadline, self._scorer.assess, zones)
        except Exception as error:
            return Examined(self._failure(error), deadline)
        return Examined(assessment, deadline, message_id(zones.header), identity)

    def score(self, examined: Examined, user: str) -> Score | Failure:
        """One user's damaged table is no other user's loss."""
        if isinstance(examined.assessment, Failure):
            return examined.assessment
        try:
            return self._step(examined.deadline, self._scorer.score_for, examined.assessment, user)
        except Exception as error:
            return self._failure(error)

    async def _read(self, message: bytes, identify: bool, deadline: float) -> tuple[Zones, bytes]:
        def read(message: bytes) -> tuple[Zones, bytes]:
            return read_zones(message), brief_digest(message) if identify else b""

        if len(message) <= LARGE_BYTES:
            with suppress(OutOfTimeError):
                return self._step(deadline, within, INLINE_SECONDS, read, message)
        async with asyncio.timeout(deadline - monotonic()):
            # The timeout ends only our wait. `within` ends the thread's work.
            job = self._threads.submit(within, self._seconds, read, message)
            return await asyncio.wrap_future(job)

    def _step(self, deadline: float, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """None starts after the deadline. Only an alarm can stop one that hangs the loop."""
        if monotonic() > deadline:
            raise TimeoutError
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, self._seconds)
                return work(*arguments)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _Overdue:
            self._scorer = Scorer(self._settings)  # it may be halfway through a change
            raise TimeoutError from None

    def _failure(self, error: Exception) -> Failure:
        if isinstance(error, TimeoutError | OutOfTimeError):
            return Failure(Cause.TIMEOUT, f"took over limits.score_seconds ({self._seconds})")
        cause = Cause.TABLES if isinstance(error, StoreError) else Cause.ERROR
        return Failure(cause, describe(error))
