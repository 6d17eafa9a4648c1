"""Decides which peers are served and trusted, and keeps count of the open connections."""

import asyncio
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Protocol

from spamd.settings import Network, Settings

Peer = IPv4Address | IPv6Address | None
"""The other end of a connection. None is a Unix socket."""


class Connection(Protocol):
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


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: set[Connection] = set()

    def __len__(self) -> int:
        return len(self._open)

    def admit(self, connection: Connection, peer: Peer) -> Admission:
        """Count the connection in, if it is served. It calls `leave` when it closes."""
        if not (is_local(peer) or _within(peer, self._settings.allow) or self.trusts(peer)):
            return Admission.STRANGER
        if len(self._open) >= self._settings.limits.connections:
            return Admission.BUSY
        self._open.add(connection)
        return Admission.SERVED

    def leave(self, connection: Connection) -> None:
        self._open.discard(connection)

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
