"""A sender's connection, from admission to close: aiosmtpd's server with its traps taken out.

As it comes, aiosmtpd answers an exception with a permanent 500, cancels a handler in mid-relay
when the client closes its half, writes each reply on its own, and costs more to set up than a
message costs to relay.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import AnyStr, ClassVar

from aiosmtpd.smtp import SMTP, syntax

from spamd.errors import ProtocolError
from spamd.servers.gate import Admission, peer_of
from spamd.servers.proxy.commands import MAX_COMMAND_BYTES, Command, CommandParser
from spamd.servers.proxy.replies import Reply
from spamd.servers.proxy.service import Service
from spamd.servers.proxy.wire import Wire

log = logging.getLogger(__name__)

MAX_UNKNOWN_COMMANDS = 20
MAX_UNSENT_REPLIES = 100
WEB_VERBS = ("GET", "POST", "PUT", "CONNECT")  # a web page can make a browser write to loopback

REFUSALS = {
    Admission.BUSY: Reply.of("421 4.3.2 Too many connections; try again later"),
    Admission.STRANGER: Reply.of("554 5.7.1 Access denied"),
}
BYE = Reply.of("221 2.0.0 Bye")
NO_COMMAND = Command("", "", b"")
TIMED_OUT = Reply.of("421 4.4.2 Timed out")
SHUTTING_DOWN = Reply.of("421 4.3.2 Shutting down; try again later")
OUR_FAULT = Reply.of("421 4.3.0 Local error; try again later")
NOT_SMTP = Reply.of("421 4.7.0 This is a mail server")
UNKNOWN = Reply.of("500 5.5.2 Command not recognized")
TOO_LONG = Reply.of("500 5.5.2 Line too long")


class Session(SMTP):
    """Reads commands, and calls `smtp_VERB` for each of `verbs`."""

    via: str
    verbs: ClassVar[tuple[str, ...]] = ()
    _handlers: ClassVar[dict[str, Callable[["Session", str], Awaitable[None]]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {verb: getattr(cls, f"smtp_{verb}") for verb in cls.verbs}

    def __init__(self, service: Service) -> None:
        # aiosmtpd's constructor prepares streams, AUTH and hooks, at a tenth of a message's cost.
        # We use none of them: its hooks would get addresses rewritten, and parameters refused.
        self._handle_hooks, self._auth_required = {}, False
        self.hostname, self.tls_context = service.name, service.tls
        self.loop = asyncio.get_running_loop()
        self._wire = Wire(service.limits.idle_seconds)
        self._service = service
        self._gate = service.context.gate
        self._commands = CommandParser()
        self._command = NO_COMMAND
        self._unsent: list[bytes] = []
        self._unknown_commands = 0
        self._between_commands = False
        self._finishing = False
        self._over = False

    @property
    def in_transaction(self) -> bool:
        raise NotImplementedError

    def release(self) -> None:
        """Let go of whatever the session holds."""
        raise NotImplementedError

    async def forget_client(self) -> None:
        """Go back to the state before EHLO."""
        raise NotImplementedError

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # From here on the wire hears of input, silence and hang-ups. aiosmtpd would cancel the
        # dialogue wherever it is, and hold a slow next hop against the client.
        transport.set_protocol(self._wire)
        self._wire.connection_made(transport)
        self._peer = peer_of(transport)
        admission = self._gate.admit(self, self._peer)
        if admission is Admission.SERVED:
            self._handler_coroutine = self.loop.create_task(self._handle_client())
        else:
            cause = "limits.connections" if admission is Admission.BUSY else "`allow`"
            log.warning("refused %s because of %s", self._peer or "a Unix peer", cause)
            self._wire.write(REFUSALS[admission].text)
            self._wire.close()

    def finish(self) -> None:
        self._finishing = True
        if self._between_commands and not self.in_transaction:
            self._wire.interrupt(InterruptedError())

    def reply(self, reply: Reply) -> None:
        """Replies to pipelined commands go out together (RFC 2920 section 3.2)."""
        self._unsent.append(reply.text)

    def flush(self) -> None:
        if self._unsent:
            self._wire.write(b"".join(self._unsent))
            self._unsent.clear()

    def hang_up(self, reply: Reply) -> None:
        self.reply(reply)
        self._over = True

    async def push(self, status: AnyStr) -> None:
        """Take a reply from aiosmtpd's own commands, which know no enhanced status codes."""
        code, _, text = str(status).partition(" ")
        self.reply(Reply.of(f"{code} {code[0]}.0.0 {text}"))

    async def _handle_client(self) -> None:
        try:
            self.reply(self._service.greeting)
            while not self._over:
                self._command = self._commands.take() or await self._wait_for_command()
                if not self._turned_down(self._command):
                    await self._handlers[self._command.verb](self, self._command.argument)
                if len(self._unsent) >= MAX_UNSENT_REPLIES:
                    self.flush()
                    await self._wire.drain()
                    await asyncio.sleep(0)  # a flood of commands must not hold up others
        except InterruptedError:
            self.reply(SHUTTING_DOWN)
        except TimeoutError:
            self.reply(TIMED_OUT)
        except OSError as error:
            log.debug("lost %s: %s", self._peer, error)
        except ProtocolError:
            self.reply(TOO_LONG)
        except Exception:
            log.exception("a session failed, and its sender keeps the mail")
            self.reply(OUR_FAULT)
        finally:
            self._gate.leave(self)
            self.flush()
            self._wire.close()
            self.release()

    async def _wait_for_command(self) -> Command:
        if self._finishing and not self.in_transaction:
            raise InterruptedError
        self.flush()
        self._between_commands = True
        try:
            if self._wire.congested:
                await self._wire.drain()
            self._wire.restart_clock()  # for the whole line, however slowly it drips
            while not (command := self._commands.take()):
                self._commands.feed(await self._wire.read())
        finally:
            self._between_commands = False
        return command

    def _turned_down(self, command: Command) -> bool:
        """Reply to a command that is not to be obeyed."""
        if self._finishing and not self.in_transaction and command.verb != "QUIT":
            self.hang_up(SHUTTING_DOWN)
        elif command.verb in self._handlers:
            return False
        elif command.verb in WEB_VERBS or self._unknown_commands >= MAX_UNKNOWN_COMMANDS:
            self.hang_up(NOT_SMTP)
        else:
            self._unknown_commands += 1
            self.reply(TOO_LONG if len(command.line) > MAX_COMMAND_BYTES else UNKNOWN)
        return True

    @syntax("HELP [command]")
    async def smtp_HELP(self, arg: str) -> None:
        self.session = self._create_session()
        self._smtp_methods = self._handlers
        await super().smtp_HELP(arg)

    @syntax("QUIT")
    async def smtp_QUIT(self, arg: str) -> None:
        self.hang_up(BYE)

    @syntax("STARTTLS", when="tls_context")
    async def smtp_STARTTLS(self, arg: str) -> None:
        if not self.tls_context:
            self.reply(Reply.of("502 5.5.1 STARTTLS is not offered"))
        elif self._wire.encrypted or self.in_transaction:
            self.reply(Reply.of("503 5.5.1 STARTTLS is not possible now"))
        elif arg:
            self.reply(Reply.of("501 5.5.4 Syntax: STARTTLS"))
        else:
            await self.forget_client()
            self._commands = CommandParser()  # what came behind STARTTLS was not encrypted
            self.reply(Reply.of("220 2.0.0 Ready to start TLS"))
            self.flush()
            try:
                await self._wire.start_tls(self.tls_context)
            except OSError as error:
                log.warning("TLS with %s failed: %r", self._peer or "a Unix peer", error)
                self._over = True
