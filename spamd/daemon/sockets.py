"""The listening sockets. The supervisor holds them, so they outlive reloads and dead workers."""

import errno
import os
import socket
import stat
from collections.abc import Collection
from contextlib import suppress

from spamd.daemon.unix_path import short_path
from spamd.errors import SpamdError
from spamd.settings import Endpoint


class Sockets:
    def __init__(self) -> None:
        self._bound: dict[Endpoint, socket.socket] = {}

    def listen(self, name: str, endpoint: Endpoint, mode: int) -> socket.socket:
        """The socket at this address, bound now if need be. `mode` is for a Unix socket."""
        try:
            if endpoint not in self._bound:
                self._bound[endpoint] = _unix(endpoint.path) if endpoint.path else _tcp(endpoint)
                self._bound[endpoint].setblocking(False)
            if endpoint.path:
                os.chmod(endpoint.path, mode)
        except (OSError, UnicodeError) as error:
            raise SpamdError(f"{name} cannot listen on {endpoint}: {_reason(error)}") from None
        return self._bound[endpoint]

    def close_all_but(self, kept: Collection[socket.socket], *, unlink: bool) -> None:
        for endpoint, listener in list(self._bound.items()):
            if listener not in kept:
                self._bound.pop(endpoint).close()
                if unlink and endpoint.path:
                    with suppress(OSError):
                        os.unlink(endpoint.path)


def _tcp(endpoint: Endpoint) -> socket.socket:
    choices = socket.getaddrinfo(endpoint.host, endpoint.port, type=socket.SOCK_STREAM)
    # A name such as localhost has an address of each family, and clients all try IPv4.
    family, *_, address = min(choices, key=lambda choice: choice[0] != socket.AF_INET)
    listener = socket.create_server(
        address, family=family, backlog=socket.SOMAXCONN, dualstack_ipv6=endpoint.host == "::"
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _unix(path: str) -> socket.socket:
    folder = os.path.dirname(path)
    if not os.path.exists(folder):  # one in /run is gone after each boot
        os.mkdir(folder)
        os.chmod(folder, 0o755)
    with short_path(path) as address:
        if _is_stale(address):
            os.unlink(address)
        return socket.create_server(address, family=socket.AF_UNIX, backlog=socket.SOMAXCONN)


def _is_stale(address: str) -> bool:
    """Whether this is a socket that a dead process left behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        refused = probe.connect_ex(address) == errno.ECONNREFUSED
    return refused and stat.S_ISSOCK(os.lstat(address).st_mode)


def _reason(error: OSError | UnicodeError) -> str:
    if isinstance(error, socket.gaierror | UnicodeError):
        return "that is no address of this machine"
    if error.errno == errno.EADDRINUSE:
        return "the address is already in use; stop what holds it, or choose another"
    if error.errno == errno.ENOENT:
        return "its folder does not exist"
    return os.strerror(error.errno) if error.errno else str(error)
