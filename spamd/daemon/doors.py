"""Lets connections into a worker, and shares them evenly with the other workers."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from typing import NamedTuple

from spamd.daemon.board import ACCEPTED, ACCEPTING, CONNECTIONS, Board
from spamd.servers.gate import Connection, Gate
from spamd.settings import Endpoint, Settings

log = logging.getLogger(__name__)

ProtocolFactory = Callable[[], asyncio.BaseProtocol]

ONE_REQUEST = ("spamc", "http")  # connections too short to be worth placing
SLACK = 4  # connections; to even out fewer costs more than it gains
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
        self._doors: list[Door] = []
        self._servers: list[asyncio.Server] = []
        self._arriving: set[asyncio.Task[object]] = set()
        self._pause: asyncio.TimerHandle | None = None
        self._yields = 0  # since the others last took a connection
        self._taken_by_others = 0.0

    @property
    def busy(self) -> bool:
        return bool(len(self) or self._arriving)

    async def open(self, doors: Sequence[Door]) -> None:
        self._loop = asyncio.get_running_loop()
        for door in doors:
            if door.name in ONE_REQUEST:
                self._servers.append(
                    await self._loop.create_server(
                        door.protocol, sock=door.listener, backlog=socket.SOMAXCONN
                    )
                )
            else:
                self._doors.append(door)
        self._listen()
        self._board.own[ACCEPTING] = 1

    def close(self) -> None:
        """Take no more connections. Those that are open stay so."""
        self._board.own[ACCEPTING] = 0
        while self._servers:
            self._servers.pop().close()
        while self._doors:
            listener = self._doors.pop().listener
            self._loop.remove_reader(listener.fileno())
            listener.close()

    def leave(self, connection: Connection) -> None:
        super().leave(connection)
        self._publish()
        if self._pause:
            self._listen()

    def _publish(self) -> None:
        self._board.own[CONNECTIONS] = len(self) + len(self._arriving)

    def _listen(self) -> None:
        if self._pause:
            self._pause.cancel()
            self._pause = None
        for door in self._doors:
            self._loop.add_reader(door.listener.fileno(), self._on_knock, door)

    def _stand_back(self, seconds: float) -> None:
        for door in self._doors:
            self._loop.remove_reader(door.listener.fileno())
        self._pause = self._loop.call_later(seconds, self._listen)

    def _on_knock(self, door: Door) -> None:
        if self._should_yield():
            self._stand_back(YIELD_SECONDS)
            return
        try:
            connection, _ = door.listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return
        except OSError as error:
            log.error("%s cannot accept a connection: %s", door.name, error.strerror)
            self._stand_back(RECOVERY_SECONDS)
            return
        self._board.own[ACCEPTED] += 1
        arrival = self._loop.create_task(self._let_in(door, connection))
        self._arriving.add(arrival)
        arrival.add_done_callback(self._on_arrived)
        self._publish()

    def _should_yield(self) -> bool:
        """Whether a worker with fewer connections should have the next, and may yet take it."""
        board = self._board
        if board.own[CONNECTIONS] < SLACK:
            return False
        loads = zip(board.column(CONNECTIONS), board.column(ACCEPTING), strict=False)
        least = min((load for load, accepting in loads if accepting), default=0)
        if board.own[CONNECTIONS] < least + SLACK:
            return False
        taken_by_others = board.total(ACCEPTED) - board.own[ACCEPTED]
        if taken_by_others != self._taken_by_others:
            self._taken_by_others, self._yields = taken_by_others, 0
        self._yields += 1
        return self._yields <= MAX_YIELDS

    async def _let_in(self, door: Door, connection: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(door.protocol, connection)
        except OSError:  # the peer has already gone
            connection.close()

    def _on_arrived(self, arrival: asyncio.Task[object]) -> None:
        self._arriving.discard(arrival)
        self._publish()
