"""The verdict that each user's mail was given, kept for a while."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from spamd.labels import Score, Verdict
from spamd.models.bayes import logistic
from spamd.store.database import Database
from spamd.store.names import user_key

DAY_SECONDS = 86_400
MAX_RECORDS = 5_000_000  # about 600 MB, so that a flood of made-up recipients cannot fill the disk


class Delivery(NamedTuple):
    user: str
    digest: bytes  # the brief one
    score: Score
    time: float


class Deliveries:
    def __init__(self, database: Database, days: int) -> None:
        self._database = database
        self._days = days

    def record(self, deliveries: Iterable[Delivery]) -> None:
        rows = [
            (user_key(user), digest, score.verdict.value, score.log_odds, when)
            for user, digest, score, when in deliveries
        ]
        with self._database.transaction():
            self._database.execute_many(
                "INSERT INTO deliveries VALUES (?, ?, ?, ?, ?) ON CONFLICT (owner, digest)"
                " DO UPDATE SET verdict = excluded.verdict, log_odds = excluded.log_odds,"
                " time = excluded.time",
                rows,
            )

    def find(self, user: str, digest: bytes) -> Delivery | None:
        for verdict, log_odds, when in self._database.execute(
            "SELECT verdict, log_odds, time FROM deliveries WHERE owner = ? AND digest = ?",
            (user_key(user), digest),
        ):
            return Delivery(
                user, digest, Score(Verdict(verdict), logistic(log_odds), log_odds), when
            )
        return None

    def expire(self) -> None:
        too_many = self._database.execute(
            "SELECT time FROM deliveries ORDER BY time DESC LIMIT 1 OFFSET ?", (MAX_RECORDS,)
        )
        cutoff = max([time.time() - self._days * DAY_SECONDS, *(row[0] for row in too_many)])
        with self._database.transaction():
            self._database.execute("DELETE FROM deliveries WHERE time <= ?", (cutoff,))

    def erase(self, user: str) -> None:
        self._database.execute("DELETE FROM deliveries WHERE owner = ?", (user_key(user),))
