"""Passes connections to the next hop from one sender to the next, while mail comes thick and fast.

Postfix's `smtpd_proxy_filter` opens a session for each message, and to connect and greet costs
about as much as to relay. At lower rates the saving is nothing, and is not worth holding one of
the next hop's processes.
"""

import asyncio
from collections import deque
from time import monotonic

from spamd.servers.proxy.client import Client, Route

IDLE_SECONDS = 0.2
RUSH_SESSIONS = 20  # so many in a row, each within IDLE_SECONDS of the last, make a rush
MAX_IDLE = 8
MAX_MESSAGES = 100  # for each connection; servers have limits of their own


class Pool:
    def __init__(self, route: Route) -> None:
        self.route = route
        self._idle: deque[Client] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._last_return = 0.0
        self._streak = 0

    def take(self) -> Client | None:
        """An idle connection. It may yet turn out to be dead."""
        return self._idle.popleft() if self._idle else None

    def give_back(self, client: Client) -> None:
        """Keep or close a connection that is between transactions."""
        now = monotonic()
        # Postfix slows down a session that has had refusals, and no other sender should pay.
        sound = client.messages and not client.refusals and client.in_step
        self._streak = self._streak + 1 if sound and now - self._last_return < IDLE_SECONDS else 0
        self._last_return = now
        wanted = self._streak >= RUSH_SESSIONS and len(self._idle) < MAX_IDLE
        if not wanted or client.messages >= MAX_MESSAGES:
            client.close()
            return
        self._idle.append(client)
        if self._timer is None:
            self._close_idle()

    def _close_idle(self) -> None:
        """Close those that have waited long enough, and come back for the rest."""
        self._timer = None
        while self._idle and (left := IDLE_SECONDS - self._idle[0].silent_seconds) <= 0:
            self._idle.popleft().close()
        if self._idle:
            self._timer = asyncio.get_running_loop().call_later(left, self._close_idle)
