"""The daemon, its listeners and their next hops."""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from spamd.cli.checks.finding import Finding, fine, note, problem
from spamd.daemon.control_client import ControlClient
from spamd.errors import ConfigError, ProtocolError, SpamdError
from spamd.reports.wording import counted
from spamd.servers.proxy import tls
from spamd.servers.proxy.client import Client, Route
from spamd.settings import Endpoint, MailListener, Settings

PATIENCE_SECONDS = 5


def daemon_status(settings: Settings) -> dict[str, Any] | None:
    with suppress(SpamdError):
        return ControlClient(settings.control_socket).status()
    return None


def check_servers(settings: Settings, status: dict[str, Any] | None) -> Iterator[Finding]:
    if status:
        backlog = counted(status["backlog"], "message")
        yield fine(f"the daemon runs as process {status['pid']}, with {backlog} still to learn")
    else:
        yield note(
            f"no daemon answers at {settings.control_socket}",
            "`systemctl start spamd-proxy`, or without systemd, `spamd serve`",
        )
    if not (settings.smtp or settings.lmtp or settings.spamc or settings.milter):
        yield note(
            "no mail listener is set, so this machine scores no incoming mail",
            "set `lmtp`, `milter`, `smtp` or `spamc`; docs/mail-servers.md says which",
        )
    for name in ("smtp", "lmtp", "spamc", "milter", "http"):
        if listener := getattr(settings, name):
            yield _check_listener(name, listener.listen, status)
            if isinstance(listener, MailListener):
                yield from _check_next_hop(name, listener)


def _check_listener(name: str, endpoint: Endpoint, status: dict[str, Any] | None) -> Finding:
    if status:
        if status["listeners"].get(name) == str(endpoint):
            return fine(f"{name} listens on {endpoint}")
        return problem(
            f"the daemon does not serve {name} on {endpoint}",
            "send it SIGHUP, so that it reads this config, and see its log",
        )
    try:
        if not endpoint.path:
            family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
            socket.create_server((endpoint.host, endpoint.port), family=family).close()
    except (OSError, UnicodeError) as error:
        taken = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        return problem(
            f"{name} cannot listen on {endpoint}: {_reason(error)}",
            f"{'stop what holds the port, or ' if taken else ''}change `{name}.listen`",
        )
    return fine(f"{name} will listen on {endpoint}")


def _check_next_hop(name: str, listener: MailListener) -> Iterator[Finding]:
    try:
        tls.server_context(listener)
        context = tls.client_context(listener)
    except ConfigError as error:
        yield problem(error, f"mend the TLS keys under `{name}`")
        return
    if not (relay := listener.relay):
        return
    hello = f"{'LHLO' if name == 'lmtp' else 'EHLO'} spamd.{socket.gethostname()}".encode()
    route = Route(relay, hello, PATIENCE_SECONDS, context, listener.relay_name or relay.host)
    try:
        asyncio.run(_greet(route))
    except (OSError, UnicodeError, ProtocolError) as error:
        yield problem(
            f"the next hop {relay} cannot take mail: {_reason(error)}",
            f"start the {name.upper()} server there, or correct `{name}.relay`",
        )
    else:
        yield fine(f"the next hop {relay} answers")


async def _greet(route: Route) -> None:
    (await Client.connect(route)).close()


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer in {PATIENCE_SECONDS} seconds"
    if isinstance(error, ssl.SSLError | socket.gaierror) or not isinstance(error, OSError):
        return str(error)
    return os.strerror(error.errno) if error.errno else str(error)
