"""The outlet that keeps the next hop in lockstep with one sender, and passes its replies back."""

import asyncio
import logging
from collections.abc import Sequence

from spamd.errors import ProtocolError
from spamd.servers.proxy.client import Client, Extensions
from spamd.servers.proxy.commands import Path
from spamd.servers.proxy.outlet import OWN_EXTENSIONS, Copy
from spamd.servers.proxy.pool import Pool
from spamd.servers.proxy.replies import Reply

log = logging.getLogger(__name__)

MAX_XFORWARDS = 32  # before one MAIL; there are seven attributes
HOLD_SECONDS = 2  # the next hop has few processes, and a silent sender must not keep one
KEEP_ALIVE_SECONDS = 30
FAULTS = (OSError, ProtocolError)

# We keep no queue, so after any doubt the sender must keep the mail.
UNREACHABLE = Reply.of("451 4.4.1 The next hop is not available; try again later")
LOST = Reply.of("451 4.4.2 The next hop failed; try again later")
TOO_MANY_XFORWARDS = Reply.of("452 4.5.3 Too many XFORWARD commands")


class Relay:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._client: Client | None = None
        self._xforwards: list[bytes] = []
        self._guessed = False  # what the sender was offered, as the next hop was down
        self._sender = b""
        self._begun = False  # the next hop may hold a part of an envelope
        self._held: list[Path] = []  # the recipients in that
        self._hold_timer: asyncio.TimerHandle | None = None
        self.failure: Reply | None = None

    async def open(self) -> Extensions:
        try:
            client = await self._connected()
        except FAULTS as error:
            # MAIL will be deferred. A sender that missed SMTPUTF8 here would bounce instead.
            self._fail(error)
            self._guessed = True
            return OWN_EXTENSIONS
        self._guessed = False
        self._let_go_later()
        return client.extensions

    async def forward_client(self, command: bytes) -> Reply:
        if len(self._xforwards) >= MAX_XFORWARDS:
            return TOO_MANY_XFORWARDS
        (reply,) = await self._ask_first([command])
        if reply.positive:
            self._xforwards.append(command)
        return reply

    async def begin(self, sender: Path, recipients: Sequence[Path]) -> list[Reply]:
        self._sender = sender.line
        replies = await self._ask_first([sender.line, *(path.line for path in recipients)])
        if replies[0].positive:
            self._hold(recipients, replies[1:])
        elif self._guessed and sender.parameters:  # they may be refused through our fault
            replies[0] = UNREACHABLE
        self.failure = None  # if there was one, no transaction began, and the next MAIL tries anew
        return replies

    async def add(self, recipients: Sequence[Path]) -> list[Reply]:
        replies = await self._ask([path.line for path in recipients])
        self._hold(recipients, replies)
        return replies

    async def keep_alive(self) -> None:
        if self._client and self._client.silent_seconds > KEEP_ALIVE_SECONDS:
            await self._ask([b"NOOP"])

    async def send(self, copy: Copy) -> Reply:
        return (await self._transmit(copy, answers=1))[0]

    async def send_each(self, copy: Copy) -> list[Reply]:
        if copy.recipients == self._held:
            return await self._transmit(copy, len(copy.recipients))
        replies = await self._begin_again(copy.recipients)
        answers = iter(await self._transmit(copy, len(self._held)) if self._held else ())
        return [next(answers) if reply.positive else reply for reply in replies]

    async def reset(self) -> None:
        await self._abandon()
        self._xforwards.clear()
        self.failure = None
        self._let_go_later()

    def close(self) -> None:
        self._cancel_letting_go()
        if self._client and not self._begun:
            self._pool.give_back(self._client)
            self._client = None
        self._disconnect()

    def _let_go_later(self) -> None:
        if self._client and not self._hold_timer:
            self._hold_timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, self.close)

    def _cancel_letting_go(self) -> None:
        if self._hold_timer:
            self._hold_timer.cancel()
            self._hold_timer = None

    async def _connected(self) -> Client:
        """A connection for a new transaction, in place of one that the next hop has dropped."""
        self._cancel_letting_go()
        if self._client and self._client.in_step:
            return self._client
        self._disconnect()
        self._client = self._pool.take() or await Client.connect(self._pool.route)
        if self._xforwards:
            await self._client.ask(self._xforwards)
        return self._client

    async def _ask_first(self, commands: list[bytes]) -> list[Reply]:
        """Ask what opens a transaction. Nothing is lost by asking again on another connection."""
        while not self.failure:
            try:
                replies = await (await self._connected()).ask(commands)
            except FAULTS as error:
                if self._client and self._client.messages and not isinstance(error, TimeoutError):
                    self._disconnect()  # servers end a connection that has served for long enough
                else:
                    self._fail(error)
            else:
                self._begun = True
                return replies
        return [self.failure] * len(commands)

    async def _ask(self, commands: list[bytes]) -> list[Reply]:
        if self._client:
            try:
                return await self._client.ask(commands)
            except FAULTS as error:
                self._fail(error)
        return [LOST] * len(commands)

    def _hold(self, recipients: Sequence[Path], replies: Sequence[Reply]) -> None:
        answered = zip(recipients, replies, strict=True)
        self._held += [path for path, reply in answered if reply.positive]

    async def _begin_again(self, recipients: Sequence[Path]) -> list[Reply]:
        """Open a transaction for only these recipients, and give the reply for each."""
        await self._abandon()
        self._begun = True
        opening = [*self._xforwards, self._sender]
        replies = await self._ask([*opening, *(path.line for path in recipients)])
        to_sender, *replies = replies[len(opening) - 1 :]
        if not to_sender.positive:
            return [to_sender] * len(recipients)
        self._hold(recipients, replies)
        return replies

    async def _transmit(self, copy: Copy, answers: int) -> list[Reply]:
        replies: list[Reply] = []
        if self._client:
            try:
                if refusal := await self._client.send(copy.parts, answers):
                    return [refusal] * answers
                while len(replies) < answers:
                    replies.append(await self._client.answer())
                self._begun, self._held = False, []  # XFORWARD, too, ends with its message
            except FAULTS as error:
                self._fail(error)
        # Those who have their answer keep it, or the sender would deliver to them again.
        return replies + [LOST] * (answers - len(replies))

    async def _abandon(self) -> None:
        if self._begun and not (await self._ask([b"RSET"]))[0].positive:
            self._disconnect()
        self._begun, self._held = False, []

    def _fail(self, error: Exception) -> None:
        cause = str(error) or "it did not answer in time"
        log.warning("next hop %s failed: %s", self._pool.route.endpoint, cause)
        self.failure = LOST if self._client else UNREACHABLE
        self._disconnect()

    def _disconnect(self) -> None:
        if self._client:
            self._client.close()
        self._client, self._begun, self._held = None, False, []
