"""Talks to a running daemon through its control socket.

A connection carries one request and one reply, each a line of JSON. A request to teach is
followed by as many bytes of message as it says.
"""

import json
import socket
from pathlib import Path
from typing import Any, Self

from spamd.daemon.unix_path import short_path
from spamd.errors import InputError, SpamdError, StoreError, UnavailableError
from spamd.labels import Label, Outcome

VERSION = 1
PATIENCE_SECONDS = 60
ERRORS = {kind.__name__: kind for kind in (InputError, StoreError, UnavailableError)}


class ControlClient:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connect().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Each request closes its own connection, so that a reload has none to wait for."""

    def teach(self, message: bytes, label: Label | None, address: str | None) -> Outcome:
        """Learn durably, or forget if `label` is None. The daemon resolves the address."""
        request = {"command": "teach", "label": label, "address": address, "bytes": len(message)}
        return Outcome(self._ask(request, message)["outcome"])

    def status(self) -> dict[str, Any]:
        return self._ask({"command": "status"})

    def _ask(self, request: dict[str, Any], message: bytes = b"") -> dict[str, Any]:
        with self._connect() as connection, connection.makefile("rb") as replies:
            try:
                connection.sendall(json.dumps({"version": VERSION, **request}).encode() + b"\n")
                connection.sendall(message)
            except OSError:
                pass  # a daemon that refuses a request has left its reason to be read
            try:
                reply: dict[str, Any] = json.loads(replies.readline())
            except (OSError, ValueError):
                raise UnavailableError(
                    f"the daemon at {self._path} did not answer; try again"
                ) from None
        if "error" in reply:
            raise ERRORS.get(reply["kind"], SpamdError)(reply["error"])
        return reply

    def _connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE_SECONDS)
        try:
            with short_path(self._path) as address:
                connection.connect(address)
        except OSError as error:
            connection.close()
            raise UnavailableError(
                f"cannot reach the daemon at {self._path}: {error.strerror or error}"
            ) from None
        return connection
