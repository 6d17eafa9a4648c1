"""The LMTP proxy (RFC 2033): each recipient has their own score and their own reply."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from aiosmtpd.smtp import syntax

from spamd.labels import Score
from spamd.message.stamp import own_fields
from spamd.servers.aside import aside_if_large
from spamd.servers.contract import Context
from spamd.servers.proxy.commands import Path
from spamd.servers.proxy.dialogue import COMMON_VERBS, Dialogue
from spamd.servers.proxy.outlet import Copy
from spamd.servers.proxy.replies import Reply
from spamd.servers.proxy.service import Service
from spamd.settings.keys import MailListener


def protocol_factory(
    context: Context, listener: MailListener
) -> Callable[[], asyncio.BaseProtocol]:
    return partial(LmtpProxy, Service(context, listener, "LHLO"))


class LmtpProxy(Dialogue):
    via = "lmtp"
    verbs = ("LHLO", *COMMON_VERBS)

    @syntax("LHLO hostname")
    async def smtp_LHLO(self, hostname: str) -> None:
        await self.greet(hostname, extended=True)

    async def pass_on(self, message: bytes, recipients: Sequence[Path]) -> None:
        addresses = [recipient.address for recipient in recipients]
        scores = await self._service.context.desk.score_each(message, addresses, self.via)
        replies: dict[int, Reply] = {}
        answered = 0
        for places in _sharing_a_stamp(scores):
            receivers = [recipients[place] for place in places]
            copy = await aside_if_large(message, Copy.of, message, scores[places[0]], receivers)
            if self._wire.broken:  # the sender cannot hear of these, and will send them again
                return
            replies.update(zip(places, await self._outlet.send_each(copy), strict=True))
            # As early as their order allows: whoever is unanswered in a crash gets a second copy.
            while answered in replies:
                self.reply(replies[answered])
                answered += 1
            self.flush()

    def refuse(self, reply: Reply, recipients: Sequence[Path]) -> None:
        for _ in recipients:
            self.reply(reply)


def _sharing_a_stamp(scores: Sequence[Score | None]) -> Iterable[list[int]]:
    """The places of the recipients, in groups whose copies are the same."""
    groups: dict[object, list[int]] = {}
    for place, score in enumerate(scores):
        groups.setdefault(tuple(own_fields(score)), []).append(place)
    return groups.values()
