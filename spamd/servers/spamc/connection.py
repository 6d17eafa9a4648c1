"""Serves one spamc request on one connection."""

import asyncio
from collections.abc import Callable
from functools import partial

from spamd.errors import InputError, ProtocolError, SpamdError
from spamd.labels import Label, Outcome
from spamd.message.envelope import without_envelope
from spamd.message.fields import looks_like_mail
from spamd.servers.contract import Context
from spamd.servers.gate import Admission
from spamd.servers.gated import GatedProtocol
from spamd.servers.rejection import is_rejected
from spamd.servers.spamc import reply
from spamd.servers.spamc.reply import Finding, Status
from spamd.servers.spamc.request import Command, OversizeError, Request, RequestReader
from spamd.settings import SpamcListener

LINGER_SECONDS = 5
_DONE = {Outcome.LEARNED: "DidSet", Outcome.RELABELLED: "DidSet", Outcome.FORGOTTEN: "DidRemove"}


def protocol_factory(context: Context, listener: SpamcListener) -> Callable[[], asyncio.Protocol]:
    return partial(SpamcConnection, context, listener)


class SpamcConnection(GatedProtocol):
    via = "spamc"

    def __init__(self, context: Context, listener: SpamcListener) -> None:
        super().__init__(context)
        self._listener = listener
        self._reader: RequestReader | None = RequestReader(context.settings.limits.message_bytes)

    def data_received(self, data: bytes) -> None:
        if self._reader:
            self.last_heard = self.loop.time()
            self._read(self._reader, data)

    def eof_received(self) -> bool:
        if self._reader and self._reader.has_begun:
            self._read(self._reader, None)
        return self.job is not None  # spamc and Exim half-close, and wait for the reply

    def finish(self) -> None:
        if self._reader and not self._reader.has_begun:
            self.transport.close()

    def turn_away(self, admission: Admission) -> None:
        if admission is Admission.BUSY:
            self._refuse(Status.EX_TEMPFAIL, "too many connections")
        else:
            self._refuse(Status.EX_NOPERM, "this host is not served")

    def _read(self, reader: RequestReader, data: bytes | None) -> None:
        """`data` is None at the end of the input."""
        try:
            request = reader.end() if data is None else reader.feed(data)
            if not self.hold(reader.size):
                self._refuse(Status.EX_TEMPFAIL, "too much mail at once")
            elif request:
                self._reader = None
                self._serve(request)
        except (ProtocolError, InputError) as error:
            if isinstance(error, OversizeError) and reader.command is not Command.TELL:
                self.context.desk.note_oversize(self.via)
            else:
                self.complain(error)
            status = Status.EX_DATAERR if isinstance(error, InputError) else Status.EX_PROTOCOL
            self._refuse(status, str(error))

    def _serve(self, request: Request) -> None:
        if request.command is Command.PING:
            self._reply_early(reply.PONG)
            return
        if request.command is Command.SKIP:
            self.transport.close()
            return
        # Exim and procmail put an mbox `From ` line before the message.
        message = without_envelope(request.message)
        if mbox_line := request.message[: len(request.message) - len(message)]:
            request = request._replace(message=message)
        if request.command is not Command.TELL:
            self.start(self._judge(request, mbox_line))
        elif self.context.gate.trusts(self.peer):
            self.start(self._teach(request, _label(request)))
        else:
            self.complain("TELL refused, as it is not in `trusted`")
            self._refuse(Status.EX_NOPERM, "this host may not teach")

    async def _judge(self, request: Request, mbox_line: bytes) -> None:
        recipients = (
            [address] if (address := request.address(self.context.settings.system_users)) else []
        )
        score = await self.context.desk.score(request.message, recipients, self.via)
        points = reply.points(score, self.context.settings.thresholds.spam)
        finding = Finding(score, points, is_rejected(score, self._listener.reject_above))
        self._reply(await reply.answer(request, mbox_line, finding))

    async def _teach(self, request: Request, label: Label | None) -> None:
        try:
            outcome = await self.context.desk.teach(
                request.message, request.address(self.context.settings.system_users), label
            )
        except SpamdError as error:
            self.complain(f"TELL failed: {error}")
            status = Status.EX_DATAERR if isinstance(error, InputError) else Status.EX_TEMPFAIL
            self._reply([reply.refusal(status, "nothing was learned; see spamd's log")])
        else:
            self._reply([reply.told(_DONE.get(outcome))])

    def _reply(self, pieces: reply.Pieces) -> None:
        if not self.transport.is_closing():
            self.transport.writelines(pieces)
            self.transport.close()

    def _refuse(self, status: Status, reason: str) -> None:
        self._reply_early(reply.refusal(status, reason))

    def _reply_early(self, text: bytes) -> None:
        """Reply while the client may still be sending.

        To close on unread input would reset the connection, and the client would lose the reply.
        """
        self._reader = None
        self.transport.write(text)
        self.hang_up_within(LINGER_SECONDS)


def _label(request: Request) -> Label | None:
    """What TELL asks for; None is to forget. `remote` means outside services, which we lack."""
    learn, forget = ("local" in request.fields.get(name, "").lower() for name in ("set", "remove"))
    if learn == forget:
        raise ProtocolError("TELL needs one of `Set: local` and `Remove: local`")
    if not looks_like_mail(request.message):
        raise InputError("the message is not mail")
    if forget:
        return None
    try:
        return Label(request.fields.get("message-class", "").lower())
    except ValueError:
        raise ProtocolError("TELL needs `Message-class: spam` or `ham`") from None
