"""The SMTP proxy: one score and one reply for all the recipients of a message."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from aiosmtpd.smtp import syntax

from spamd.servers.aside import aside_if_large
from spamd.servers.contract import Context
from spamd.servers.proxy.commands import Path
from spamd.servers.proxy.dialogue import COMMON_VERBS, Dialogue
from spamd.servers.proxy.outlet import Copy
from spamd.servers.proxy.replies import Reply
from spamd.servers.proxy.service import Service
from spamd.servers.rejection import REJECTION, is_rejected
from spamd.settings.keys import MailListener

REJECTED = Reply.of(REJECTION)


def protocol_factory(
    context: Context, listener: MailListener
) -> Callable[[], asyncio.BaseProtocol]:
    return partial(SmtpProxy, Service(context, listener, "EHLO"))


class SmtpProxy(Dialogue):
    via = "smtp"
    verbs = ("EHLO", "HELO", *COMMON_VERBS)

    @syntax("EHLO hostname")
    async def smtp_EHLO(self, hostname: str) -> None:
        await self.greet(hostname, extended=True)

    @syntax("HELO hostname")
    async def smtp_HELO(self, hostname: str) -> None:
        await self.greet(hostname, extended=False)

    async def pass_on(self, message: bytes, recipients: Sequence[Path]) -> None:
        addresses = [recipient.address for recipient in recipients]
        score = await self._service.context.desk.score(message, addresses, self.via)
        if is_rejected(score, self._service.listener.reject_above):
            self.reply(REJECTED)
            return
        copy = await aside_if_large(message, Copy.of, message, score, recipients)
        if not self._wire.broken:  # a sender that cannot hear our 250 will send it again
            self.reply(await self._outlet.send(copy))

    def refuse(self, reply: Reply, recipients: Sequence[Path]) -> None:
        self.reply(reply)
