"""Running totals for each user and for everyone, so that no lesson has to count the ledger."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from spamd.store.database import Database
from spamd.store.names import user_key


class UserTotals(NamedTuple):
    user: str
    spam: int
    ham: int
    bytes: int


@dataclass(slots=True)
class Account:
    lessons: list[int] = field(default_factory=lambda: [0, 0])  # ham, spam
    counted: list[int] = field(default_factory=lambda: [0, 0])  # those in the site's counts
    size: int = 0  # of the excerpts
    erased: float | None = None


class Accounts:
    """Holds the accounts that one transaction touches, until `save` or `drop`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: dict[str, Account] = {}
        self._everyone: Account | None = None
        self._named: set[str] = set()

    @property
    def everyone(self) -> Account:
        if self._everyone is None:
            self._everyone = Account(*json.loads(self._database.fact("totals") or "[]"))
        return self._everyone

    def of(self, user: str) -> Account:
        if user not in self._open:
            self._open[user] = Account()
            for ham, spam, counted_ham, counted_spam, size, erased in self._database.execute(
                "SELECT ham, spam, counted_ham, counted_spam, bytes, erased FROM users"
                " WHERE owner = ?",
                (user_key(user),),
            ):
                self._open[user] = Account([ham, spam], [counted_ham, counted_spam], size, erased)
        return self._open[user]

    def enter(self, user: str, spam: bool, counted: bool, size: int, amount: int) -> None:
        for account in (self.of(user), self.everyone):
            account.lessons[spam] += amount
            account.counted[spam] += amount * counted
            account.size += amount * size
        if user not in self._named:  # the ledger reads a lesson's user from this row
            self._named.add(user)
            self._write(user, user)

    def save(self) -> None:
        for user, account in self._open.items():
            if user in self._named or account.erased:
                self._write(user, user if any(account.lessons) else None)
        if everyone := self._everyone:
            totals = [everyone.lessons, everyone.counted, everyone.size]
            self._database.set_fact("totals", json.dumps(totals))
        self.drop()

    def drop(self) -> None:
        self._open, self._everyone, self._named = {}, None, set()

    def totals(self) -> list[UserTotals]:
        rows = self._database.execute(
            "SELECT address, spam, ham, bytes FROM users WHERE address IS NOT NULL"
        )
        return sorted(UserTotals(*row) for row in rows)

    def _write(self, user: str, address: str | None) -> None:
        account = self._open[user]
        values = (address, account.erased, *account.lessons, account.size, *account.counted)
        self._database.execute(
            "INSERT INTO users VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (owner) DO UPDATE SET"
            " address = ?, erased = ?, ham = ?, spam = ?, bytes = ?,"
            " counted_ham = ?, counted_spam = ?",
            (user_key(user), *values, *values),
        )
