"""One connection, with a deadline on every wait.

asyncio's streams cannot say whether input is waiting, nor drop it, and cost twice as much a read.
"""

import asyncio
import ssl
from typing import cast

LINGER_SECONDS = 2


class Wire(asyncio.Protocol):
    """Raises `OSError` when the peer is gone, and its subclass `TimeoutError` when it is late."""

    def __init__(self, patience: float) -> None:
        self.encrypted = False
        self.congested = False  # the peer is behind with reading
        self._patience = patience
        self._loop = asyncio.get_running_loop()
        self._unread = b""
        self._paused: asyncio.Transport | None = None
        self._ended = False  # nothing more will come
        self._error: Exception | None = None
        self._news: asyncio.Future[None] | None = None
        # Moving a timer for each command is costly, so one timer looks at the deadline lazily.
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._unread and not self._paused:  # we are behind, so let the kernel hold the rest
            self._paused = self._transport
            self._paused.pause_reading()
        self._unread += data
        self._wake()

    def eof_received(self) -> bool:
        self._ended = True
        self._wake()
        return not self.encrypted  # TLS cannot stay half open

    def connection_lost(self, exc: Exception | None) -> None:
        self.interrupt(exc)

    def pause_writing(self) -> None:
        self.congested = True

    def resume_writing(self) -> None:
        self.congested = False
        self._wake()

    @property
    def broken(self) -> bool:
        """Whether writing is in vain. A peer that only closed its own half may still be reading."""
        return self._transport.is_closing()

    @property
    def quiet(self) -> bool:
        """Whether the peer is still there, and has sent nothing that we have not read."""
        return not (self._unread or self._ended or self._transport.is_closing())

    def restart_clock(self) -> None:
        self._deadline = self._loop.time() + self._patience

    def grant(self, seconds: float) -> None:
        """Put off the deadline, but never beyond a fresh one."""
        self._deadline = min(self._deadline + seconds, self._loop.time() + self._patience)

    async def read(self) -> bytes:
        while not self._unread:
            if self._ended:
                raise self._cause()
            await self._next_news()
        return self._take_unread()

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)

    async def drain(self) -> None:
        """Wait while the peer is behind with reading."""
        self.restart_clock()
        while self._error or self.broken or self.congested:
            if self._error or self.broken:
                raise self._cause()
            await self._next_news()

    async def start_tls(self, context: ssl.SSLContext, name: str | None = None) -> None:
        """With a `name` to verify we are the client, and otherwise the server."""
        await self.drain()  # now, so that nothing can come between the next two steps
        self._take_unread()  # or plain text would pass for encrypted (RFC 3207 section 4.2)
        self.encrypted = True
        secured = await self._loop.start_tls(
            self._transport,
            self,
            context,
            server_side=name is None,
            server_hostname=name,
            ssl_handshake_timeout=self._patience,
        )
        if secured is None:
            raise self._cause()
        self._transport = secured

    def interrupt(self, error: Exception | None) -> None:
        """Make the current wait, and every later one, raise."""
        self._ended = True
        self._error = self._error or error
        self._wake()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._transport.is_closing():
            # An orderly close would wait for ever on a peer that does not read.
            if self._transport.get_write_buffer_size():
                self._loop.call_later(LINGER_SECONDS, self._transport.abort)
            self._transport.close()

    def _cause(self) -> Exception:
        return self._error or ConnectionError("it hung up")

    def _take_unread(self) -> bytes:
        data, self._unread = self._unread, b""
        if self._paused:
            self._paused.resume_reading()
            self._paused = None
        return data

    def _next_news(self) -> asyncio.Future[None]:
        if self._timer is None:
            self._timer = self._loop.call_at(self._deadline, self._check_deadline)
        self._news = self._loop.create_future()
        return self._news

    def _wake(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)

    def _check_deadline(self) -> None:
        self._timer = None
        if self._news and not self._news.done():
            if self._loop.time() >= self._deadline:
                self.interrupt(TimeoutError(f"it kept us waiting for {self._patience:g} seconds"))
            self._wake()
