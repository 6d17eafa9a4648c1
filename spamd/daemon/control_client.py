"""Talks to a running daemon through its control socket.

A connection carries one request and one reply, each a line of JSON. A request is followed by as
many bytes as it says: a message to learn, or a JSON list of receipts.
"""

import json
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from spamd.daemon.receipt import Receipt
from spamd.daemon.unix_path import short_path
from spamd.errors import InputError, SpamdError, StoreError, UnavailableError
from spamd.labels import Label, Outcome

VERSION = 1
PATIENCE_SECONDS = 60
REPORT_SECONDS = 1
ERRORS = {kind.__name__: kind for kind in (InputError, StoreError, UnavailableError)}


class ControlClient:
    """Each request has a connection of its own, so that a reload has none to wait for."""

    def __init__(self, path: Path, patience: float = PATIENCE_SECONDS) -> None:
        self._path = path
        self._patience = patience
        self._connect().close()

    def teach(self, message: bytes, label: Label | None, address: str | None) -> Outcome:
        """Learn durably, or forget if `label` is None. The daemon resolves the address."""
        request = {"command": "teach", "label": label, "address": address}
        return Outcome(self._ask(request, message)["outcome"])

    def report(self, receipts: Iterable[Receipt]) -> None:
        self._ask({"command": "report"}, json.dumps([one.to_json() for one in receipts]).encode())

    def status(self) -> dict[str, Any]:
        return self._ask({"command": "status"})

    def _ask(self, request: dict[str, Any], payload: bytes = b"") -> dict[str, Any]:
        head = json.dumps({"version": VERSION, "bytes": len(payload), **request})
        with self._connect() as connection, connection.makefile("rb") as replies:
            with suppress(OSError):  # a daemon that refuses a request leaves its reason to be read
                connection.sendall(f"{head}\n".encode())
                connection.sendall(payload)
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
        connection.settimeout(self._patience)
        try:
            with short_path(self._path) as address:
                connection.connect(address)
        except OSError as error:
            connection.close()
            raise UnavailableError(
                f"cannot reach the daemon at {self._path}: {error.strerror or error}"
            ) from None
        return connection


def tell_daemon(path: Path, receipts: Iterable[Receipt]) -> None:
    """Have the daemon, if one runs, log and count lessons that are already in the store."""
    with suppress(SpamdError):
        ControlClient(path, REPORT_SECONDS).report(receipts)
