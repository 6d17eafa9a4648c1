"""The commands of a mail transaction, which SMTP and LMTP have in common."""

from collections.abc import Sequence

from aiosmtpd.smtp import syntax

from spamd.message.stamp import repaired
from spamd.servers.aside import aside_if_large
from spamd.servers.gate import is_local
from spamd.servers.proxy.client import MAX_PIPELINED
from spamd.servers.proxy.commands import Path, parse_path
from spamd.servers.proxy.data import DataParser
from spamd.servers.proxy.replies import OK, Reply
from spamd.servers.proxy.service import Service
from spamd.servers.proxy.session import Session

MIN_BYTES_A_SECOND = 500  # in a message, as Postfix's smtpd_min_data_rate
MAX_DISCARDED_BYTES = 256 * 2**20  # of a refused message, while we look for its end

GO_AHEAD = Reply.of("354 End data with <CR><LF>.<CR><LF>")
TOO_BIG = Reply.of("552 5.3.4 Message too big")
NO_ROOM = Reply.of("452 4.3.1 Too much mail in flight; try again later")
TOO_MANY_RECIPIENTS = Reply.of("452 4.5.3 Too many recipients")
NO_SENDER = Reply.of("503 5.5.1 Send MAIL first")
NO_RECIPIENTS = Reply.of("503 5.5.1 No valid recipients")
IN_TRANSACTION = Reply.of("503 5.5.1 A mail transaction is in progress")

TRANSACTION_VERBS = ("XFORWARD", "MAIL", "RCPT", "DATA", "RSET")
COMMON_VERBS = (*TRANSACTION_VERBS, "NOOP", "QUIT", "STARTTLS", "VRFY", "EXPN", "HELP")


class Dialogue(Session):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._outlet = service.new_outlet()
        self._greeted = False
        self._recipients: list[Path] | None = None  # those accepted; None until MAIL is

    async def pass_on(self, message: bytes, recipients: Sequence[Path]) -> None:
        """Score the message, send it on, and reply."""
        raise NotImplementedError

    def refuse(self, reply: Reply, recipients: Sequence[Path]) -> None:
        """Reply to a message that goes no further."""
        raise NotImplementedError

    @property
    def in_transaction(self) -> bool:
        return self._recipients is not None

    @property
    def _may_forward(self) -> bool:
        return is_local(self._peer) or self._gate.trusts(self._peer)

    def release(self) -> None:
        self._outlet.close()

    async def forget_client(self) -> None:
        self._greeted = False
        await self._end_transaction()

    async def greet(self, name: str, *, extended: bool) -> None:
        if not name:
            self.reply(Reply.of(f"501 5.5.4 Syntax: {self._command.verb} hostname"))
            return
        await self._end_transaction()
        self._greeted = True
        if extended:
            starttls = bool(self.tls_context) and not self._wire.encrypted
            onward = await self._outlet.open()
            self.reply(self._service.offer(onward, starttls=starttls, xforward=self._may_forward))
        else:
            self.reply(Reply.of(f"250 {self.hostname}"))

    @syntax("XFORWARD attribute=value ...")
    async def smtp_XFORWARD(self, arg: str) -> None:
        if not self._may_forward:
            self.reply(Reply.of("550 5.7.0 XFORWARD is only taken from trusted peers"))
        elif self.in_transaction:
            self.reply(IN_TRANSACTION)
        else:
            self.reply(await self._outlet.forward_client(self._command.line))

    @syntax("MAIL FROM:<address> [parameters]")
    async def smtp_MAIL(self, arg: str | None) -> None:
        sender = parse_path(self._command.line)
        if not self._greeted:
            self.reply(Reply.of(f"503 5.5.1 Send {self.verbs[0]} first"))
        elif self.in_transaction:
            self.reply(IN_TRANSACTION)
        elif sender is None:
            self.reply(Reply.of("501 5.5.4 Syntax: MAIL FROM:<address>"))
        elif sender.declared_size > self._service.limits.message_bytes:
            self.reply(TOO_BIG)
        else:
            recipients = self._pipelined_recipients(self._service.limits.recipients)
            reply, *replies = await self._outlet.begin(sender, recipients)
            self.reply(reply)
            if reply.positive:
                self._recipients = []
                self._accept(recipients, replies)
            else:  # a lasting refusal of RCPT must not follow from a passing one of MAIL
                for _ in recipients:
                    self.reply(reply)

    @syntax("RCPT TO:<address> [parameters]")
    async def smtp_RCPT(self, arg: str | None) -> None:
        recipient = parse_path(self._command.line)
        if self._recipients is None:
            self.reply(NO_SENDER)
        elif not (recipient and recipient.address):
            self.reply(Reply.of("501 5.5.4 Syntax: RCPT TO:<address>"))
        elif (room := self._service.limits.recipients - len(self._recipients)) < 1:
            self.reply(TOO_MANY_RECIPIENTS)
        else:
            recipients = [recipient, *self._pipelined_recipients(room - 1)]
            self._accept(recipients, await self._outlet.add(recipients))

    @syntax("DATA")
    async def smtp_DATA(self, arg: str) -> None:
        if arg:
            self.reply(Reply.of("501 5.5.4 Syntax: DATA"))
        elif self._outlet.failure:
            self.reply(self._outlet.failure)
        elif not self._recipients:
            self.reply(NO_RECIPIENTS)
        else:
            self.reply(GO_AHEAD)
            self.flush()
            # The next hop hears of the message only when we have all of it.
            message = await self._receive()
            if isinstance(message, Reply):
                self.refuse(message, self._recipients)
            else:
                message = await aside_if_large(message, repaired, message)
                await self.pass_on(message, self._recipients)
            self.flush()
            await self._end_transaction()

    @syntax("RSET")
    async def smtp_RSET(self, arg: str) -> None:
        await self._end_transaction()
        self.reply(OK)

    @syntax("VRFY address")
    async def smtp_VRFY(self, arg: str) -> None:
        self.reply(Reply.of("252 2.5.0 Cannot verify; try RCPT"))

    def _pipelined_recipients(self, most: int) -> list[Path]:
        """Take the RCPT commands that are here already, so that they go on in one write."""
        paths: list[Path] = []
        while len(paths) < min(most, MAX_PIPELINED):
            command = self._commands.peek()
            path = parse_path(command.line) if command and command.verb == "RCPT" else None
            if not (path and path.address):
                break
            paths.append(path)
            self._commands.take()
        return paths

    def _accept(self, recipients: Sequence[Path], replies: Sequence[Reply]) -> None:
        assert self._recipients is not None
        for recipient, reply in zip(recipients, replies, strict=True):
            self.reply(reply)
            if reply.positive:
                self._recipients.append(recipient)

    async def _receive(self) -> bytes | Reply:
        """The message, or the reason why we do not take it."""
        limit = self._service.limits.message_bytes
        parser = DataParser()
        refusal = None
        self._wire.restart_clock()
        data = self._commands.take_rest() or await self._wire.read()
        while True:
            rest = parser.feed(data)
            if parser.size > limit or not (refusal or self._gate.hold(self, parser.size)):
                refusal = TOO_BIG if parser.size > limit else NO_ROOM
                parser.discard()
                self._gate.hold(self, 0)
            if rest is not None:
                self._commands.feed(rest)
                return refusal or parser.take()
            if parser.size > limit + MAX_DISCARDED_BYTES:
                self._over = True
                return TOO_BIG
            await self._outlet.keep_alive()
            self._wire.grant(len(data) / MIN_BYTES_A_SECOND)
            data = await self._wire.read()

    async def _end_transaction(self) -> None:
        await self._outlet.reset()
        self._recipients = None
        self._gate.hold(self, 0)
