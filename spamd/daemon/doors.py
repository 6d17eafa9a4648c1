"""Lets connections into a worker, and shares them evenly with the other workers."""

import asyncio
import logging
import socket
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic
from typing import NamedTuple

from spamd.daemon.board import ACCEPTED, ACCEPTING, CONNECTIONS, Board
from spamd.servers.gate import Admission, Connection, Gate, Peer
from spamd.settings import Endpoint, Settings

log = logging.getLogger(__name__)

ProtocolFactory = Callable[[], asyncio.BaseProtocol]

ONE_REQUEST = ("spamc", "http")  # connections too short to be worth placing
SLACK = 2  # connections
# Where so many placed connections end within so long, the load evens out by itself.
TURNOVER, TURNOVER_SECONDS = 8, 0.1
YIELD_SECONDS = 0.001
MAX_YIELDS = 50
RECOVERY_SECONDS = 0.5


class Door(NamedTuple):
    name: str
    endpoint: Endpoint
    listener: socket.socket
    protocol: ProtocolFactory


class Doorman(Gate):
    """Left to the kernel, whichever worker wakes first takes a whole burst of connections, and a
    mail server keeps each for minutes. So a worker that is well ahead of another stands back.
    """

    def __init__(self, settings: Settings, board: Board) -> None:
        super().__init__(settings)
        self._board = board
        self._doors: Sequence[Door] = ()
        self._servers: dict[Door, asyncio.Server] = {}
        self._keepers: list[asyncio.Task[None]] = []
        self._ahead = asyncio.Event()
        self._yields = 0  # since the others last took a connection
        self._taken_by_others = 0.0
        self._endings = deque([-TURNOVER_SECONDS], maxlen=TURNOVER)

    async def open(self, doors: Sequence[Door]) -> None:
        self._doors = doors
        for door in doors:
            await self._serve(door)
            if door.name not in ONE_REQUEST:
                self._keepers.append(asyncio.create_task(self._keep(door)))
        self._board.own[ACCEPTING] = 1

    async def close(self) -> None:
        """Take no more connections. Those that are open stay so."""
        self._board.own[ACCEPTING] = 0
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)
        for server in self._servers.values():
            server.close()
        for door in self._doors:
            door.listener.close()

    def admit(self, connection: Connection, peer: Peer) -> Admission:
        admission = super().admit(connection, peer)
        self._board.own[CONNECTIONS] = len(self)
        return admission

    def leave(self, connection: Connection) -> None:
        super().leave(connection)
        if connection.via not in ONE_REQUEST:
            self._endings.append(monotonic())
        self._board.own[CONNECTIONS] = len(self)

    async def _keep(self, door: Door) -> None:
        while True:
            await self._ahead.wait()
            self._servers.pop(door).close()
            while door not in self._servers:
                await _knock_at(door)
                if self._should_yield(len(self)):
                    await asyncio.sleep(YIELD_SECONDS)
                    continue
                try:
                    await self._serve(door)
                except OSError as error:
                    log.error("%s cannot accept a connection: %s", door.name, error.strerror)
                    await asyncio.sleep(RECOVERY_SECONDS)

    async def _serve(self, door: Door) -> None:
        protocol = door.protocol if door.name in ONE_REQUEST else partial(self._take, door)
        # A server cannot pause, so each gets a copy of the socket that it may close.
        self._servers[door] = await asyncio.get_running_loop().create_server(
            protocol, sock=door.listener.dup(), backlog=socket.SOMAXCONN
        )

    def _take(self, door: Door) -> asyncio.BaseProtocol:
        self._board.own[ACCEPTED] += 1
        if self._should_yield(len(self) + 1):  # this one has yet to reach the gate
            self._ahead.set()  # which wakes the keepers that wait for it now
            self._ahead.clear()
        return door.protocol()

    def _should_yield(self, own_load: int) -> bool:
        """Whether a worker with fewer connections should have the next, and may yet take it."""
        board = self._board
        if own_load < SLACK or monotonic() < self._endings[0] + TURNOVER_SECONDS:
            return False
        loads = zip(board.column(CONNECTIONS), board.column(ACCEPTING), strict=False)
        least = min((load for load, accepting in loads if accepting), default=0)
        if own_load < least + SLACK:
            return False
        taken_by_others = board.total(ACCEPTED) - board.own[ACCEPTED]
        if taken_by_others != self._taken_by_others:
            self._taken_by_others, self._yields = taken_by_others, 0
        self._yields += 1
        return self._yields <= MAX_YIELDS


async def _knock_at(door: Door) -> None:
    """Wait until a connection is waiting."""
    loop, knocked = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(door.listener, knocked.set)
    try:
        await knocked.wait()
    finally:
        loop.remove_reader(door.listener)
