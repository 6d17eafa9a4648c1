"""What a worker's servers call: scores, lessons and mailboxes, each counted and logged."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from spamd.daemon import deliveries
from spamd.daemon.board import LOST_DELIVERIES, MESSAGES, UNSCORED, Cause
from spamd.daemon.control_client import ControlClient
from spamd.daemon.log import Fields
from spamd.daemon.scoring import Examined, Failure, Scoring
from spamd.daemon.shared import Shared
from spamd.engine.users import Directory
from spamd.labels import SITE, Label, Outcome, Score
from spamd.mailboxes import delivery
from spamd.settings import Settings

THREADS = 16  # they wait for the disk or the learner


class Desk:
    def __init__(self, settings: Settings, directory: Directory, shared: Shared) -> None:
        self._settings = settings
        self._directory = directory
        self._shared = shared
        self._scoring = Scoring(settings)
        # Apart, so that lessons which wait for a busy learner cannot hold up deliveries.
        self._teaching = ThreadPoolExecutor(THREADS, "teaching")
        self._delivering = ThreadPoolExecutor(THREADS, "delivering")

    async def warm_up(self) -> None:
        """Map and check the tables now, so that the first message need not wait for it."""
        await self._scoring.examine(b"Subject: warm\n\nup\n", identify=False)

    async def score(self, message: bytes, recipients: Sequence[str], via: str) -> Score | None:
        start = time.perf_counter()
        users = dict.fromkeys(map(self._directory.resolve, recipients))
        known = [user for user in users if user]
        user = known[0] if len(users) == len(known) == 1 else SITE
        examined = await self._scoring.examine(message, identify=bool(known))
        score = self._score(examined, user, known)
        return self._report(via, user, len(message), examined, score, start)

    async def score_each(
        self, message: bytes, recipients: Sequence[str], via: str
    ) -> list[Score | None]:
        start = time.perf_counter()
        owners = [self._directory.resolve(address) or SITE for address in recipients]
        examined = await self._scoring.examine(message, identify=any(owners))
        scores: dict[str, Score | None] = {}
        for user in dict.fromkeys(owners):
            if scores:
                await asyncio.sleep(0)  # a thousand users must not hold up other mail
            score = self._score(examined, user, [user] if user else [])
            scores[user] = self._report(via, user, len(message), examined, score, start)
        return [scores[owner] for owner in owners]

    def note_oversize(self, via: str) -> None:
        limit = self._settings.limits.message_bytes
        failure = Failure(Cause.SIZE, f"it is over limits.message_bytes ({limit})")
        self._report_unscored(failure, {"via": via})

    async def teach(self, message: bytes, address: str | None, label: Label | None) -> Outcome:
        def ask_learner() -> Outcome:
            return ControlClient(self._settings.control_socket).teach(message, label, address)

        return await asyncio.wrap_future(self._teaching.submit(ask_learner))

    def has_mailbox(self, address: str) -> bool:
        return delivery.has_mailbox(self._settings, self._directory, address)

    async def deliver(
        self, parts: Sequence[bytes | memoryview], recipients: Sequence[str], junk: bool
    ) -> None:
        await asyncio.wrap_future(
            self._delivering.submit(
                delivery.deliver, self._settings, self._directory, parts, recipients, junk
            )
        )

    def _score(self, examined: Examined, user: str, receivers: Sequence[str]) -> Score | Failure:
        """The user's score, which goes on record for each of those who receive it."""
        score = self._scoring.score(examined, user)
        if isinstance(score, Score):
            for receiver in receivers:
                record = deliveries.encode(receiver, examined.brief_digest, score, time.time())
                if not self._shared.deliveries.put(record):
                    self._shared.board.own[LOST_DELIVERIES] += 1
        return score

    def _report(
        self,
        via: str,
        user: str,
        size: int,
        examined: Examined,
        score: Score | Failure,
        start: float,
    ) -> Score | None:
        board, seconds = self._shared.board, time.perf_counter() - start
        board.count_delay(seconds)
        about: Fields = {
            "via": via,
            "user": user or None,
            "id": examined.message_id,
            "bytes": size,
            "ms": round(seconds * 1000, 2),
        }
        if isinstance(score, Failure):
            self._report_unscored(score, about)
            return None
        board.own[MESSAGES[via, score.verdict]] += 1
        result: Fields = {"verdict": score.verdict, "probability": round(score.probability, 4)}
        self._shared.log.event("message", result | about)
        return score

    def _report_unscored(self, failure: Failure, about: Fields) -> None:
        self._shared.board.own[UNSCORED[failure.cause]] += 1
        why: Fields = {"verdict": "unscored", "cause": failure.cause, "error": failure.reason}
        self._shared.log.event("message", why | about, "error")
