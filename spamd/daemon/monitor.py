"""Answers /healthz and /metrics. Workers serve them, so an answer shows that a worker is alive."""

import asyncio
import re
from http import HTTPStatus
from typing import NamedTuple, cast

from prometheus_client import generate_latest

from spamd.daemon.board import STORE_UP
from spamd.daemon.metrics import Metrics
from spamd.daemon.shared import Shared
from spamd.servers.gate import Admission, Gate, peer_of

MAX_REQUEST_BYTES = 16_384
REQUEST_SECONDS = 10
TEXT = "text/plain; charset=utf-8"
EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"
REFUSALS = {
    Admission.STRANGER: HTTPStatus.FORBIDDEN,
    Admission.BUSY: HTTPStatus.SERVICE_UNAVAILABLE,
}

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(rb"([A-Z]+) (?:https?://[^/ ]+)?(/[^ ?]*)\S* HTTP/1\.[01]\r?\n")


class Request(NamedTuple):
    method: bytes
    path: bytes


def parse_request(data: bytes) -> Request | HTTPStatus | None:
    """The request, or why it is refused, or None until its head is complete."""
    if not _END_OF_HEAD.search(data, 0, MAX_REQUEST_BYTES):
        too_long = len(data) >= MAX_REQUEST_BYTES
        return HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE if too_long else None
    line = _REQUEST_LINE.match(data[: data.index(b"\n") + 1])
    return Request(*line.groups()) if line else HTTPStatus.BAD_REQUEST


class Monitor(asyncio.Protocol):
    via = "http"

    def __init__(self, gate: Gate, shared: Shared) -> None:
        self._gate = gate
        self._shared = shared
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._timer = asyncio.get_running_loop().call_later(REQUEST_SECONDS, self._transport.abort)
        if refusal := REFUSALS.get(self._gate.admit(self, peer_of(transport))):
            self._reply(refusal)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._gate.leave(self)

    def finish(self) -> None:
        self._transport.close()

    def data_received(self, data: bytes) -> None:
        self._received += data
        match parse_request(self._received):
            case HTTPStatus() as refusal:
                self._reply(refusal)
            case Request(b"GET" | b"HEAD" as method, b"/healthz"):
                # Mail flows without the store, so a balancer must go on sending it.
                store_up = self._shared.board.total(STORE_UP)
                health = b"ok\n" if store_up else b"ok, but not learning\n"
                self._reply(HTTPStatus.OK, health, method=method)
            case Request(b"GET" | b"HEAD" as method, b"/metrics"):
                metrics = generate_latest(Metrics(self._shared))
                self._reply(HTTPStatus.OK, metrics, EXPOSITION, method)
            case Request(b"GET" | b"HEAD" as method, _):
                self._reply(HTTPStatus.NOT_FOUND, b"try /healthz or /metrics\n", method=method)
            case Request():
                self._reply(HTTPStatus.METHOD_NOT_ALLOWED)

    def _reply(
        self, status: HTTPStatus, body: bytes = b"", kind: str = TEXT, method: bytes = b"GET"
    ) -> None:
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nAllow: GET, HEAD\r\n"
            f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        self._transport.write(head.encode() + (b"" if method == b"HEAD" else body))
        self._transport.close()
