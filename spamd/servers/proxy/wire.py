"""One connection's streams, with a deadline on every wait."""

import asyncio
import ssl

READ_BYTES = 256 * 1024
MAX_UNSENT_BYTES = 64 * 1024
LINGER_SECONDS = 2


class Wire:
    """Raises `OSError` when the peer is gone, and its subclass `TimeoutError` when it is late."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, patience: float
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._patience = patience
        self._loop = asyncio.get_running_loop()
        # Moving a timer for each command is costly, so one timer looks at the deadline lazily.
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = 0.0
        self._waiting = False
        self._draining = False
        # Streams have no public way to look at, or drop, what has come and was not yet read.
        self._unread: bytearray = reader._buffer  # type: ignore[attr-defined]

    @property
    def broken(self) -> bool:
        """Whether writing is in vain. A peer that only closed its own half may still be reading."""
        return self._writer.is_closing()

    @property
    def quiet(self) -> bool:
        """Whether the peer is still there, and has sent nothing that we have not read."""
        return not (
            self._unread or self._reader.at_eof() or self._reader.exception() or self.broken
        )

    @property
    def congested(self) -> bool:
        return self._unsent > MAX_UNSENT_BYTES

    def restart_clock(self) -> None:
        self._deadline = self._loop.time() + self._patience

    def grant(self, seconds: float) -> None:
        """Put off the deadline, but never beyond a fresh one."""
        self._deadline = min(self._deadline + seconds, self._loop.time() + self._patience)

    async def read(self) -> bytes:
        self._start_waiting()
        try:
            data = await self._reader.read(READ_BYTES)
        finally:
            self._waiting = False
        if not data:
            raise ConnectionError("it hung up")
        return data

    def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        """Wait while the peer is behind with reading."""
        self.restart_clock()
        self._start_waiting()
        self._draining = True
        try:
            await self._writer.drain()
        finally:
            self._waiting = self._draining = False
        if error := self._reader.exception():
            raise error

    async def start_tls(self, context: ssl.SSLContext, name: str | None = None) -> None:
        await self.drain()  # now, so that nothing can come between the next two steps
        self._unread.clear()  # or plain text would pass for encrypted (RFC 3207 section 4.2)
        await self._writer.start_tls(
            context, server_hostname=name, ssl_handshake_timeout=self._patience
        )

    def interrupt(self, error: OSError) -> None:
        """Make the current wait, and every later one, raise this."""
        self._reader.set_exception(error)
        if self._draining:
            self._writer.transport.abort()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._writer.is_closing():
            if self._unsent:  # an orderly close would wait for ever on a peer that does not read
                self._loop.call_later(LINGER_SECONDS, self._stop_lingering)
            self._writer.close()

    @property
    def _unsent(self) -> int:
        return self._writer.transport.get_write_buffer_size()

    def _stop_lingering(self) -> None:
        if self._unsent:
            self._writer.transport.abort()

    def _start_waiting(self) -> None:
        self._waiting = True
        if self._timer is None:
            self._timer = self._loop.call_at(self._deadline, self._check_deadline)

    def _check_deadline(self) -> None:
        self._timer = None
        if not self._waiting:
            return
        if self._loop.time() < self._deadline:
            self._start_waiting()
        else:
            self.interrupt(TimeoutError(f"it kept us waiting for {self._patience:g} seconds"))
