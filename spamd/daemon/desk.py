"""What a worker's servers call: scores, lessons and mailboxes, each counted and logged."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from spamd.daemon import deliveries
from spamd.daemon.board import LOST_DELIVERIES, MESSAGES, UNSCORED, Cause
from spamd.daemon.control_client import ControlClient
from spamd.daemon.log import Fields
from spamd.daemon.scoring import Failure, Scored, Scoring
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
        await self._scoring.score(b"Subject: warm\n\nup\n", [SITE], identify=False)

    async def score(self, message: bytes, recipients: Sequence[str], via: str) -> Score | None:
        start = time.perf_counter()
        users = dict.fromkeys(map(self._directory.resolve, recipients))
        known = [user for user in users if user]
        user = known[0] if len(users) == len(known) == 1 else SITE
        scored = await self._scoring.score(message, [user], identify=bool(known))
        self._record(known, scored, scored.scores[0])
        return self._report(via, user, len(message), scored, scored.scores[0], start)

    async def score_each(
        self, message: bytes, recipients: Sequence[str], via: str
    ) -> list[Score | None]:
        start = time.perf_counter()
        owners = [self._directory.resolve(address) or SITE for address in recipients]
        users = list(dict.fromkeys(owners))
        scored = await self._scoring.score(message, users, identify=any(users))
        scores: dict[str, Score | None] = {}
        for user, score in zip(users, scored.scores, strict=True):
            if scores:
                await asyncio.sleep(0)  # a thousand lines of log must not hold up other mail
            self._record([user] if user else [], scored, score)
            scores[user] = self._report(via, user, len(message), scored, score, start)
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

    def _record(self, users: Sequence[str], scored: Scored, score: Score | Failure) -> None:
        if isinstance(score, Failure):
            return
        now = time.time()
        for user in users:
            if not self._shared.deliveries.put(deliveries.encode(user, scored.digest, score, now)):
                self._shared.board.own[LOST_DELIVERIES] += 1

    def _report(
        self, via: str, user: str, size: int, scored: Scored, score: Score | Failure, start: float
    ) -> Score | None:
        board, seconds = self._shared.board, time.perf_counter() - start
        board.count_delay(seconds)
        about: Fields = {
            "via": via,
            "user": user or None,
            "id": scored.message_id,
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
