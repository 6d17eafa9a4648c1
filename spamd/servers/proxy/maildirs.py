"""The outlet for `deliver: maildir`."""

import logging
from collections.abc import Sequence

from spamd.message.inert import inert
from spamd.servers.contract import Desk
from spamd.servers.proxy.client import Extensions
from spamd.servers.proxy.commands import Path
from spamd.servers.proxy.outlet import OWN_EXTENSIONS, Copy
from spamd.servers.proxy.replies import Reply

log = logging.getLogger(__name__)

SENDER_OK = Reply.of("250 2.1.0 OK")
RECIPIENT_OK = Reply.of("250 2.1.5 OK")
DELIVERED = Reply.of("250 2.0.0 Delivered")
NO_MAILBOX = Reply.of("550 5.1.1 No such mailbox here")
NO_NEXT_HOP = Reply.of("502 5.5.1 XFORWARD is not offered")
MAILBOX_TROUBLE = Reply.of("451 4.2.0 The mailbox cannot take mail now; try again later")


class Maildirs:
    failure = None

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def open(self) -> Extensions:
        return OWN_EXTENSIONS

    async def forward_client(self, command: bytes) -> Reply:
        return NO_NEXT_HOP

    async def begin(self, sender: Path, recipients: Sequence[Path]) -> list[Reply]:
        return [SENDER_OK, *await self.add(recipients)]

    async def add(self, recipients: Sequence[Path]) -> list[Reply]:
        return [self._look_up(recipient.address) for recipient in recipients]

    async def keep_alive(self) -> None:
        """Nobody is waiting."""

    async def send(self, copy: Copy) -> Reply:
        addresses = [recipient.address for recipient in copy.recipients]
        try:
            await self._desk.deliver(copy.parts, addresses, copy.junk)
        except OSError as error:
            log.warning("cannot deliver: %s", inert(str(error)))
            return MAILBOX_TROUBLE
        return DELIVERED

    async def send_each(self, copy: Copy) -> list[Reply]:
        # Together at first, so that a user with two of these addresses gets one copy.
        reply = await self.send(copy)
        if reply.positive or len(copy.recipients) == 1:
            return [reply] * len(copy.recipients)
        # A failed delivery leaves nothing behind, and one bad mailbox must not hold up the rest.
        return [await self.send(copy._replace(recipients=[one])) for one in copy.recipients]

    async def reset(self) -> None:
        """Nothing is written before the message is whole, so there is nothing to undo."""

    def close(self) -> None:
        """Nothing stays open."""

    def _look_up(self, address: str) -> Reply:
        try:
            return RECIPIENT_OK if self._desk.has_mailbox(address) else NO_MAILBOX
        except OSError as error:
            log.warning("cannot look for a mailbox: %s", inert(str(error)))
            return MAILBOX_TROUBLE
