"""Decides which peers are served and trusted, and counts connections and the mail in them."""

import asyncio
import resource
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Protocol

from spamd.settings import Network, Settings

MAX_HELD_BYTES = 512 * 2**20  # of mail in the memory of one worker
SPARE_FILES = 128  # for listeners, tables, Maildirs, the pool and those who are being refused

Peer = IPv4Address | IPv6Address | None
"""The other end of a connection. None is a Unix socket."""


class Connection(Protocol):
    via: str  # the name of its listener

    def finish(self) -> None:
        """Close as soon as no mail is in flight: at once, if there is none."""


class Admission(Enum):
    SERVED = auto()
    BUSY = auto()  # too many connections: a temporary refusal
    STRANGER = auto()  # neither local nor in `allow`


def peer_of(transport: asyncio.BaseTransport) -> Peer:
    name = transport.get_extra_info("peername")
    if name is None:  # it hung up before we asked, and must not pass for a Unix peer
        return IPv4Address(0)
    return _parse(name[0]) if isinstance(name, tuple) else None


@lru_cache(maxsize=1024)
def _parse(host: str) -> Peer:
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address


def is_local(peer: Peer) -> bool:
    return peer is None or peer.is_loopback


def most_connections(settings: Settings) -> int:
    """Each may take two files. With none left, the event loop would drop peers without a word."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(settings.limits.connections, max(1, (files - SPARE_FILES) // 2))


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[Connection, int] = {}  # with the bytes of mail that each holds
        self._most = most_connections(settings)
        self._room = max(MAX_HELD_BYTES, 2 * settings.limits.message_bytes)

    def __len__(self) -> int:
        return len(self._open)

    def admit(self, connection: Connection, peer: Peer) -> Admission:
        """Count the connection in, if it is served. It calls `leave` when it closes."""
        if not (is_local(peer) or _within(peer, self._settings.allow) or self.trusts(peer)):
            return Admission.STRANGER
        if len(self._open) >= self._most:
            return Admission.BUSY
        self._open[connection] = 0
        return Admission.SERVED

    def leave(self, connection: Connection) -> None:
        self._room += self._open.pop(connection, 0)

    def hold(self, connection: Connection, size: int) -> bool:
        """Note how much mail the connection now has in memory, unless that leaves no room."""
        growth = size - self._open[connection]
        if growth > self._room:
            return False
        self._room -= growth
        self._open[connection] = size
        return True

    def trusts(self, peer: Peer) -> bool:
        """Whether this peer may teach."""
        return _within(peer, self._settings.trusted)

    def finish_all(self) -> None:
        for connection in list(self._open):
            connection.finish()


def _within(peer: Peer, networks: Iterable[Network | str]) -> bool:
    if peer is None:
        return "unix" in networks
    return any(peer in network for network in networks if not isinstance(network, str))
