"""What spamc and milter connections share: the gate, the idle limit and one job at a time."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import cast

from spamd.servers.contract import Context
from spamd.servers.gate import Admission, peer_of

log = logging.getLogger(__name__)


class GatedProtocol(asyncio.Protocol):
    via: str

    def __init__(self, context: Context) -> None:
        self.context = context
        self.loop = asyncio.get_running_loop()
        self.last_heard = self.loop.time()
        self.job: asyncio.Task[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.peer = peer_of(transport)
        self._timer = self.loop.call_later(self.context.settings.limits.idle_seconds, self._check)
        admission = self.context.gate.admit(self, self.peer)
        if admission is Admission.BUSY:
            self.complain("refused, as limits.connections are open")
            self.turn_away(admission)
        elif admission is Admission.STRANGER:
            self.complain("refused, as it is not in `allow`")
            self.turn_away(admission)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self.context.gate.leave(self)

    def turn_away(self, admission: Admission) -> None:
        self.transport.close()

    def finish(self) -> None:
        raise NotImplementedError

    def patience(self) -> float:
        """For how many seconds the peer may be silent just now."""
        return self.context.settings.limits.idle_seconds

    def hold(self, size: int) -> bool:
        """Whether the worker has room for this much of the peer's mail."""
        has_room = self.context.gate.hold(self, size)
        if not has_room:
            self.complain("put off, as the worker holds too much mail")
        return has_room

    def start(self, work: Coroutine[None, None, None]) -> None:
        self.job = self.loop.create_task(self._run(work))

    def resume(self) -> None:
        """Go on after a job."""

    def hang_up_within(self, seconds: float) -> None:
        """Stop sending, and leave the peer this long to close its end."""
        self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self.transport.abort)
        with suppress(OSError):  # it is gone already
            if not self.transport.is_closing():
                self.transport.write_eof()

    def complain(self, problem: object) -> None:
        log.warning("%s peer %s: %s", self.via, self.peer or "on a Unix socket", problem)

    async def _run(self, work: Coroutine[None, None, None]) -> None:
        try:
            await work
        except Exception:
            # The mail server still holds the mail, and treats a hang-up as a passing fault.
            log.exception("%s request failed", self.via)
            self.transport.abort()
        self.job = None
        self.last_heard = self.loop.time()
        self.resume()

    def _check(self) -> None:
        left = self.patience() - (0 if self.job else self.loop.time() - self.last_heard)
        if left > 0:
            wait = min(left, self.context.settings.limits.idle_seconds)
            self._timer = self.loop.call_later(wait, self._check)
        else:
            self.complain("silent for too long")
            self.transport.abort()
