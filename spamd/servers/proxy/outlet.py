"""Where a session's mail goes: to the next hop, or into Maildirs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

from spamd.labels import Score, Verdict
from spamd.message.stamp import stamped
from spamd.servers.proxy.client import Extensions
from spamd.servers.proxy.commands import Path
from spamd.servers.proxy.replies import Reply

OWN_EXTENSIONS: Extensions = dict.fromkeys(
    (b"SIZE", b"8BITMIME", b"SMTPUTF8", b"ENHANCEDSTATUSCODES"), b""
)
"""What spamd can honour with no next hop."""


class Copy(NamedTuple):
    """A stamped message, and those of the accepted recipients who get it."""

    parts: Sequence[bytes | memoryview]
    recipients: Sequence[Path]
    junk: bool

    @classmethod
    def of(cls, message: bytes, score: Score | None, recipients: Sequence[Path]) -> Self:
        junk = score is not None and score.verdict is Verdict.SPAM
        return cls(stamped(message, score), recipients, junk)


class Outlet(Protocol):
    """A fault on the far side never raises: it comes back as a reply that says to try later."""

    @property
    def failure(self) -> Reply | None:
        """The reply to the rest of this transaction, if it cannot go on."""

    async def open(self) -> Extensions:
        """Get ready for mail, and say what can be taken."""

    async def forward_client(self, command: bytes) -> Reply:
        """Pass on an XFORWARD command."""

    async def begin(self, sender: Path, recipients: Sequence[Path]) -> list[Reply]:
        """The reply to MAIL, and then to each RCPT that came with it."""

    async def add(self, recipients: Sequence[Path]) -> list[Reply]:
        """The reply to each RCPT."""

    async def keep_alive(self) -> None:
        """The message is still coming in: do not let the far side give up waiting for it."""

    async def send(self, copy: Copy) -> Reply:
        """Send the one copy of an SMTP transaction."""

    async def send_each(self, copy: Copy) -> list[Reply]:
        """Send one of the copies of an LMTP transaction, with a reply for each recipient."""

    async def reset(self) -> None:
        """End the transaction, whatever became of it."""

    def close(self) -> None: ...
