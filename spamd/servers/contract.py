"""What a server asks of the daemon, and what the daemon asks of a server's connections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from spamd.labels import Label, Outcome, Score
from spamd.servers.gate import Gate
from spamd.settings import Settings


class Desk(Protocol):
    """The engine and the mailboxes, as a server sees them.

    Addresses are given as the peer sent them, without angle brackets. A score of None means
    that the message could not be scored: it goes on as `unscored`.
    """

    async def score(self, message: bytes, recipients: Sequence[str], via: str) -> Score | None:
        """One score for all: the user's if they are one user, else the site's. Never raises."""

    async def score_each(
        self, message: bytes, recipients: Sequence[str], via: str
    ) -> list[Score | None]:
        """Each recipient's own score, in order. Never raises."""

    def note_oversize(self, via: str) -> None:
        """Count and log a message that goes on unscored, as it is over the size limit."""

    async def teach(self, message: bytes, address: str | None, label: Label | None) -> Outcome:
        """Learn durably, or forget if `label` is None. Raises `SpamdError`."""

    def has_mailbox(self, address: str) -> bool:
        """Whether `deliver` has a Maildir for this address. Raises `OSError` if it cannot tell."""

    async def deliver(
        self, parts: Sequence[bytes | memoryview], recipients: Sequence[str], junk: bool
    ) -> None:
        """Write the joined parts durably, once into each user's Maildir, or raise `OSError`."""


@dataclass(frozen=True, slots=True)
class Context:
    """What every connection of one worker shares."""

    settings: Settings
    desk: Desk
    gate: Gate
    hostname: str
