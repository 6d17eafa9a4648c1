"""Carries a milter conversation over a socket."""

import asyncio
from collections.abc import Callable
from functools import partial

from spamd.errors import ProtocolError
from spamd.servers.contract import Context
from spamd.servers.gated import GatedProtocol
from spamd.servers.milter.conversation import Conversation
from spamd.servers.milter.draft import MAX_FORGED_FIELDS, Mail
from spamd.servers.rejection import REJECTION, is_rejected
from spamd.settings import MilterListener

# We hear nothing while a slow client sends its message. Cut off, it would fail on every retry.
CONTENT_SECONDS = 2 * 3600


def protocol_factory(context: Context, listener: MilterListener) -> Callable[[], asyncio.Protocol]:
    return partial(MilterConnection, context, listener)


class MilterConnection(GatedProtocol):
    via = "milter"

    def __init__(self, context: Context, listener: MilterListener) -> None:
        super().__init__(context)
        self._listener = listener
        self._conversation = Conversation(context.settings.limits, context.hostname)
        self._is_finishing = False
        self._has_hung_up = False
        self._is_congested = False

    def data_received(self, data: bytes) -> None:
        self.last_heard = self.loop.time()
        self._conversation.receive(data)
        if self.job:
            self.transport.pause_reading()  # it should be waiting for our reply
        else:
            self.resume()

    def eof_received(self) -> bool:
        self._has_hung_up = True
        return self.job is not None

    def pause_writing(self) -> None:
        self._is_congested = True
        self.transport.pause_reading()

    def resume_writing(self) -> None:
        self._is_congested = False
        self.transport.resume_reading()

    def finish(self) -> None:
        self._is_finishing = True
        if not self.job:
            self.resume()

    def patience(self) -> float:
        return CONTENT_SECONDS if self._conversation.awaits_content else super().patience()

    def resume(self) -> None:
        if self.transport.is_closing():
            return
        conversation = self._conversation
        try:
            mail = conversation.next_mail()
        except ProtocolError as error:
            self.complain(error)
            mail, conversation.is_over = None, True
        if output := conversation.take_output():
            self.transport.write(output)
        may_finish = self._is_finishing and not conversation.has_mail_in_flight
        whole = len(mail.message) if mail and mail.message else 0
        if not self.hold(whole + conversation.size):
            self.transport.close()
        elif mail:
            self.start(self._judge(mail))
        elif conversation.is_over or self._has_hung_up or may_finish:
            self.transport.close()
        elif not self._is_congested:
            self.transport.resume_reading()

    async def _judge(self, mail: Mail) -> None:
        if len(mail.forged) > MAX_FORGED_FIELDS:
            self.complain(f"mail rejected, as it forges over {MAX_FORGED_FIELDS} of our fields")
            self._conversation.reject("550 5.6.0 Too many X-Spam fields")
        elif mail.message is None:
            self.context.desk.note_oversize(self.via)
            self._conversation.stamp(mail, None)
        else:
            score = await self.context.desk.score(mail.message, mail.recipients, self.via)
            if is_rejected(score, self._listener.reject_above):
                self._conversation.reject(REJECTION)
            else:
                self._conversation.stamp(mail, score)
