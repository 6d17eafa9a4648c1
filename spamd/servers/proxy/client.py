"""One connection to the next hop. It raises `OSError` or `ProtocolError` when that fails us."""

import asyncio
import ssl
from collections.abc import Iterable, Sequence
from time import monotonic
from typing import NamedTuple, Self

from spamd.errors import ProtocolError
from spamd.servers.proxy.data import on_the_wire
from spamd.servers.proxy.replies import Reply, ReplyParser
from spamd.servers.proxy.wire import Wire
from spamd.settings.keys import Endpoint

MAX_PIPELINED = 50  # so few that neither side can block in writing (RFC 2920 section 3.1)

Extensions = dict[bytes, bytes]
"""The keywords of an EHLO reply, in upper case, each with its parameters."""


class Route(NamedTuple):
    """Where the next hop is, and how to greet it."""

    endpoint: Endpoint
    hello: bytes  # the whole EHLO or LHLO command
    seconds: float
    tls: ssl.SSLContext | None
    tls_name: str


class Client:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._replies = ReplyParser()
        self._owed = 1  # the greeting
        self._last_written = 0.0
        self.extensions: Extensions = {}
        self.messages = 0
        self.refusals = 0

    @classmethod
    async def connect(cls, route: Route) -> Self:
        host, port, path = route.endpoint
        loop, wire = asyncio.get_running_loop(), Wire(route.seconds)
        # One deadline for all steps, because the sender waits for them as for a single reply.
        async with asyncio.timeout(route.seconds):
            if path:
                await loop.create_unix_connection(lambda: wire, path)
            else:
                await loop.create_connection(lambda: wire, host, port)
            client = cls(wire)
            try:
                await client._introduce(route)
            except BaseException:
                client.close()
                raise
        return client

    @property
    def in_step(self) -> bool:
        """Whether it is still there, and has said no more and no less than we asked for."""
        return not self._owed and self._replies.empty and self._wire.quiet

    @property
    def silent_seconds(self) -> float:
        return monotonic() - self._last_written

    async def ask(self, commands: Sequence[bytes]) -> list[Reply]:
        """The reply to each command. They go together if the next hop allows it."""
        step = MAX_PIPELINED if b"PIPELINING" in self.extensions else 1
        replies = []
        for start in range(0, len(commands), step):
            batch = commands[start : start + step]
            self._write(b"\r\n".join(batch) + b"\r\n", len(batch))
            for _ in batch:
                replies.append(await self.answer())
        return replies

    async def send(self, parts: Iterable[bytes | memoryview], answers: int) -> Reply | None:
        """Send a message, which is then owed so many answers; or return the refusal of DATA."""
        self._write(b"DATA\r\n", 1)
        reply = await self.answer(may_go_on=True)
        if reply.code >= 400:
            return reply
        if reply.code != 354:
            raise ProtocolError(f"it answered DATA with {reply}")
        for number, piece in enumerate(on_the_wire(parts)):
            if number:
                await self._wire.drain()
                await asyncio.sleep(0)  # a big message must not hold up other connections
            self._write(piece, 0)
        self._owed = answers
        self.messages += 1
        return None

    async def answer(self, *, may_go_on: bool = False) -> Reply:
        """The next reply. It accepts or refuses, unless it may ask us to go on."""
        self._wire.restart_clock()
        while not self._replies.ready:
            self._replies.feed(await self._wire.read())
        reply = self._replies.ready.popleft()
        if reply.code == 421:
            raise ConnectionError(f"it is closing: {reply}")
        self._owed -= 1
        if reply.code >= 400:
            self.refusals += 1
        elif reply.code >= 300 and not may_go_on:
            raise ProtocolError(f"it sent {reply} out of turn")
        return reply

    def close(self) -> None:
        if self.in_step:
            self._wire.write(b"QUIT\r\n")
        self._wire.close()

    async def _introduce(self, route: Route) -> None:
        self._require(220, await self.answer(), "the connection")
        await self._greet(route.hello)
        if route.tls:
            if b"STARTTLS" not in self.extensions:
                raise ProtocolError("it does not offer STARTTLS, which `relay_tls` demands")
            self._require(220, (await self.ask([b"STARTTLS"]))[0], "STARTTLS")
            self._check_step()
            await self._wire.start_tls(route.tls, route.tls_name)
            await self._greet(route.hello)

    async def _greet(self, hello: bytes) -> None:
        (reply,) = await self.ask([hello])
        if reply.code in (500, 502) and hello.startswith(b"EHLO"):  # RFC 5321 section 3.2
            hello = b"HELO" + hello[4:]
            (reply,) = await self.ask([hello])
        self._require(250, reply, hello[:4].decode())
        offers = (line.partition(b" ") for line in reply.lines[1:])
        self.extensions = {keyword.upper(): rest.strip() for keyword, _, rest in offers}

    @staticmethod
    def _require(code: int, reply: Reply, step: str) -> None:
        if reply.code != code:
            raise ProtocolError(f"it answered {step} with {reply}")

    def _write(self, data: bytes, answers: int) -> None:
        self._check_step()
        self._wire.write(data)
        self._last_written = monotonic()
        self._owed = answers

    def _check_step(self) -> None:
        # A reply that came early would be taken for the answer to something else: at worst,
        # for the 250 of a message that the next hop does not have.
        if not self.in_step:
            raise ProtocolError("it hung up, or spoke out of turn")
