"""A config made ready to run.

All that can fail is done here, in the supervisor. So a bad config changes nothing, and a process
that replaces a dead one does not depend on files that may have changed since.
"""

import socket
from functools import partial
from importlib import import_module
from typing import cast

from spamd.daemon.board import INTERFACES
from spamd.daemon.desk import Desk
from spamd.daemon.doors import Door, Doorman, ProtocolFactory
from spamd.daemon.shared import Shared
from spamd.daemon.sockets import Sockets
from spamd.engine.users import Directory
from spamd.errors import ConfigError
from spamd.servers.contract import Context
from spamd.settings import Endpoint, Settings

EVERYONE = 0o666  # like a port on loopback; the socket's folder can narrow it
OWNER_AND_GROUP = 0o660  # for sockets through which one can teach


class Plan:
    def __init__(self, number: int, settings: Settings, shared: Shared, sockets: Sockets) -> None:
        self.number = number
        self.settings = settings
        self.shared = shared
        self.directory = Directory(settings)
        self.desk = Desk(settings, self.directory, shared)
        self.doorman = Doorman(settings, shared.board)
        endpoints = _endpoints(settings)
        control = endpoints.pop("control")
        factories = {name: self._factory(name) for name in endpoints}
        self.doors = [
            Door(name, endpoint, sockets.listen(name, endpoint, self._mode(name)), factories[name])
            for name, endpoint in endpoints.items()
        ]
        self.control = sockets.listen("control", control, OWNER_AND_GROUP)

    @property
    def sockets(self) -> list[socket.socket]:
        return [self.control, *(door.listener for door in self.doors)]

    def _factory(self, name: str) -> ProtocolFactory:
        settings = self.settings
        if name == "http":
            from spamd.daemon.monitor import Monitor

            return partial(Monitor, self.doorman, self.shared)
        hostname = settings.hostname or socket.gethostname()
        context = Context(settings, self.desk, self.doorman, hostname)
        server = import_module(f"spamd.servers.{name}")
        return cast(ProtocolFactory, server.protocol_factory(context, getattr(settings, name)))

    def _mode(self, name: str) -> int:
        return OWNER_AND_GROUP if name == "spamc" and "unix" in self.settings.trusted else EVERYONE


def _endpoints(settings: Settings) -> dict[str, Endpoint]:
    endpoints = {"control": Endpoint(path=str(settings.control_socket))}
    for name in (*INTERFACES, "http"):
        if listener := getattr(settings, name):
            for other, endpoint in endpoints.items():
                if endpoint == listener.listen:
                    raise ConfigError(f"{other} and {name} both listen on {endpoint}")
            endpoints[name] = listener.listen
    return endpoints
