"""The learner's end of the control socket. `control_client` describes the protocol."""

import asyncio
import json
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spamd.daemon.control_client import VERSION
from spamd.daemon.receipt import Receipt
from spamd.daemon.teacher import Teacher
from spamd.engine.lesson import Lesson
from spamd.engine.users import Directory
from spamd.errors import InputError, ProtocolError, SpamdError
from spamd.labels import SITE, Label, Outcome, Source

log = logging.getLogger(__name__)

MAX_HEAD_BYTES = 8192
MAX_REPORT_BYTES = 2**24
READ_SECONDS = 10
MESSAGES_IN_MEMORY = 4


class ControlServer:
    def __init__(
        self,
        teacher: Teacher,
        directory: Directory,
        message_bytes: int,
        status: Callable[[], dict[str, Any]],
    ) -> None:
        self._teacher = teacher
        self._directory = directory
        self._message_bytes = message_bytes
        self._status = status
        self._requests: set[asyncio.Task[None]] = set()
        self._reading = asyncio.Semaphore(MESSAGES_IN_MEMORY)
        self._teaching = asyncio.Lock()
        self._waiting: list[tuple[Lesson, asyncio.Future[Outcome]]] = []

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    async def open(self, listener: socket.socket) -> None:
        self._server = await asyncio.start_server(
            self._accept, sock=listener, limit=MAX_HEAD_BYTES, backlog=socket.SOMAXCONN
        )

    async def close(self) -> None:
        """Answer the requests that have begun. Later ones wait for the next learner."""
        self._server.close()
        await asyncio.sleep(0.01)  # a connection that was just accepted has no task yet
        await asyncio.gather(*self._requests)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = asyncio.create_task(self._serve(reader, writer))
        self._requests.add(request)
        request.add_done_callback(self._requests.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            reply = await self._answer(reader)
        except SpamdError as error:
            reply = {"error": str(error), "kind": type(error).__name__}
        except (EOFError, OSError):
            reply = {"error": "the request was cut short", "kind": "UnavailableError"}
        except Exception:
            log.exception("a request on the control socket failed")
            reply = {"error": "the daemon failed; see its log", "kind": "StoreError"}
        with suppress(RuntimeError):  # uvloop's word for a peer that has gone
            writer.write(json.dumps(reply).encode() + b"\n")
        writer.close()

    async def _answer(self, reader: asyncio.StreamReader) -> dict[str, Any]:
        try:
            async with asyncio.timeout(READ_SECONDS):
                request = json.loads(await reader.readuntil())
        except (ValueError, RecursionError, asyncio.LimitOverrunError):
            raise ProtocolError("a request must start with a short line of JSON") from None
        match request:
            case {"version": version} if version != VERSION:
                raise ProtocolError("this command and the daemon are of different releases")
            case {"command": "status"}:
                return self._status()
            case {"command": "report", "bytes": int(size)} if 0 <= size <= MAX_REPORT_BYTES:
                await asyncio.to_thread(self._teacher.report, await self._read_report(reader, size))
                return {}
            case {
                "command": "teach",
                "label": "spam" | "ham" | None as label,
                "address": str() | None as address,
                "bytes": int(size),
            } if size >= 0:
                lesson = await self._read_lesson(reader, size, label and Label(label), address)
                return {"outcome": await self._teach(lesson)}
        raise ProtocolError("the daemon does not know this request")

    async def _read_lesson(
        self, reader: asyncio.StreamReader, size: int, label: Label | None, address: str | None
    ) -> Lesson:
        if size > self._message_bytes:
            raise InputError(f"the message is over limits.message_bytes ({self._message_bytes})")
        user = SITE if address is None else self._directory.resolve(address)
        if user is None:
            raise InputError(f"{address!r} is not the address of one user")
        return Lesson.of(await self._read(reader, size), label, user, Source.COMMAND)

    async def _read_report(self, reader: asyncio.StreamReader, size: int) -> list[Receipt]:
        try:
            return list(map(Receipt.from_json, json.loads(await self._read(reader, size))))
        except (ValueError, TypeError, RecursionError):
            raise ProtocolError("a report must be a JSON list of receipts") from None

    async def _read(self, reader: asyncio.StreamReader, size: int) -> bytes:
        async with self._reading, asyncio.timeout(READ_SECONDS):
            return await reader.readexactly(size)

    async def _teach(self, lesson: Lesson) -> Outcome:
        """Lessons that arrive during one commit share the next."""
        outcome: asyncio.Future[Outcome] = asyncio.Future()
        self._waiting.append((lesson, outcome))
        async with self._teaching:
            if not outcome.done():
                await self._teach_waiting()
        return await outcome

    async def _teach_waiting(self) -> None:
        lessons, futures = zip(*self._waiting, strict=True)
        try:
            outcomes = await asyncio.to_thread(self._teacher.teach, lessons)
        except Exception as error:
            for future in futures:
                future.set_exception(error)
        else:
            for future, outcome in zip(futures, outcomes, strict=True):
                future.set_result(outcome)
        del self._waiting[: len(lessons)]
