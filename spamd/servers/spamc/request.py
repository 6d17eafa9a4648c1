"""Reads one spamc request from bytes, however they are split."""

import io
import re
import zlib
from enum import StrEnum
from typing import NamedTuple

from spamd.errors import InputError, ProtocolError

MAX_HEAD_BYTES = 16 * 1024
_INFLATE_STEP = 2**20
_REQUEST_LINE = re.compile(r"([A-Z_]+) SPAMC/(\d{1,3})\.(\d{1,3})[ \t\r]*", re.ASCII)
_LENGTH = re.compile(r"\d{1,18}", re.ASCII)
_BLANK_LINE = re.compile(rb"\n\r?\n")


class OversizeError(InputError):
    """The message is over the size limit."""


class Command(StrEnum):
    PING = "PING"
    SKIP = "SKIP"
    CHECK = "CHECK"
    SYMBOLS = "SYMBOLS"
    REPORT = "REPORT"
    REPORT_IFSPAM = "REPORT_IFSPAM"
    PROCESS = "PROCESS"
    HEADERS = "HEADERS"
    TELL = "TELL"


class Request(NamedTuple):
    command: Command
    version: tuple[int, int]
    fields: dict[str, str]  # by lower-case name
    message: bytes

    def address(self, system_users: bool) -> str | None:
        """Whose mail it is. By default clients send their login name, as only system users have."""
        user = self.fields.get("user", "")
        return user if "@" in user or (user and system_users) else None


class RequestReader:
    """Raises `ProtocolError` for what is no request, and `InputError` for a bad message."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._start = b""
        self._line: tuple[Command, tuple[int, int]] | None = None
        self._fields: dict[str, str] = {}
        self._body: _Body | None = None

    @property
    def has_begun(self) -> bool:
        return bool(self._start or self._line)

    @property
    def command(self) -> Command | None:
        return self._line[0] if self._line else None

    @property
    def size(self) -> int:
        """How much of the message is in memory."""
        return self._body.size if self._body else 0

    def feed(self, data: bytes) -> Request | None:
        """The request, once it is complete."""
        if self._body is None:
            self._start += data
            if (end := self._read_head()) is None:
                return None
            self._body = self._open_body()
            data, self._start = self._start[end:], b""
        return self.end() if self._body.add(data) else None

    def end(self) -> Request:
        """The request, now that the client has no more to send."""
        if self._line is None or self._body is None:
            raise ProtocolError("the request ends before its blank line")
        return Request(*self._line, self._fields, self._body.close())

    def _read_head(self) -> int | None:
        """Parse what has come of the head. Once it is whole, return where it ends."""
        line_end = self._start.find(b"\n", 0, MAX_HEAD_BYTES)
        if line_end >= 0:
            self._line = self._line or _parse_request_line(self._start[:line_end])
            command, version = self._line
            # Fields came with version 1.1, and older clients send none with these commands.
            if version <= (1, 0) or command in (Command.PING, Command.SKIP):
                return line_end + 1
            if blank := _BLANK_LINE.search(self._start, line_end, MAX_HEAD_BYTES):
                self._fields = _parse_fields(self._start[line_end + 1 : blank.start() + 1])
                return blank.end()
        if len(self._start) >= MAX_HEAD_BYTES:
            raise ProtocolError(f"the request's head is over {MAX_HEAD_BYTES} bytes")
        return None

    def _open_body(self) -> "_Body":
        if self.command in (Command.PING, Command.SKIP):
            return _Body(0, self._limit, compressed=False)
        length = self._fields.get("content-length")
        if length is not None and not _LENGTH.fullmatch(length):
            raise ProtocolError("Content-length is not a number")
        compression = self._fields.get("compress")
        if compression is not None and compression.lower() != "zlib":
            raise ProtocolError("Compress is not zlib")
        return _Body(None if length is None else int(length), self._limit, bool(compression))


def _parse_request_line(line: bytes) -> tuple[Command, tuple[int, int]]:
    match = _REQUEST_LINE.fullmatch(line.decode("latin-1"))
    if not match:
        raise ProtocolError("the first line is not COMMAND SPAMC/1.5")
    try:
        return Command(match[1]), (int(match[2]), int(match[3]))
    except ValueError:
        raise ProtocolError(f"the command is none of {', '.join(Command)}") from None


def _parse_fields(lines: bytes) -> dict[str, str]:
    fields = {}
    for line in lines.decode(errors="replace").split("\n")[:-1]:
        name, colon, value = line.partition(":")
        if not colon:
            raise ProtocolError("a field of the request has no colon")
        fields[name.strip().lower()] = value.strip()
    return fields


class _Body:
    """Collects the message. Without a length, it runs until the client stops sending."""

    def __init__(self, length: int | None, limit: int, compressed: bool) -> None:
        self._length = length
        self._limit = limit
        self._received = 0
        self.size = 0
        self._inflater = zlib.decompressobj() if compressed else None
        self._message = io.BytesIO()  # gives up its bytes without a copy
        self._check_size(length or 0)

    def add(self, data: bytes) -> bool:
        """Take what belongs to the message, and return whether it is now whole."""
        room = (self._limit if self._length is None else self._length) - self._received
        self._received += len(data)
        if self._inflater:
            self._inflate(self._inflater, data[:room])
        else:
            self.size += self._message.write(data[:room])
        if self._length is None:
            self._check_size(self._received)
            return False
        return self._received >= self._length

    def close(self) -> bytes:
        if self._length is not None and self._received < self._length:
            raise ProtocolError(f"Content-length is {self._length}, but {self._received} came")
        if self._inflater and not self._inflater.eof:
            raise InputError("the zlib stream is cut short")
        return self._message.getvalue()

    def _inflate(self, inflater: "zlib._Decompress", data: bytes) -> None:
        try:
            while not inflater.eof and (piece := inflater.decompress(data, _INFLATE_STEP)):
                self.size += self._message.write(piece)
                self._check_size(self.size)
                data = inflater.unconsumed_tail
        except zlib.error:
            raise InputError("the message is not a zlib stream") from None

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise OversizeError(f"the message is over limits.message_bytes ({self._limit})")
