"""What all the places of one watcher share."""

from dataclasses import dataclass

from spamd.mailboxes.roles import Roles
from spamd.mailboxes.watcher.outbox import Outbox, Teacher
from spamd.settings import Settings
from spamd.store.accounts import Accounts
from spamd.store.database import Database


@dataclass
class Site:
    settings: Settings
    roles: Roles
    teacher: Teacher
    database: Database
    outbox: Outbox
    started: float
    quota: int = 0

    def erased(self, user: str) -> float | None:
        """When this user was last erased."""
        return Accounts(self.database).of(user).erased
