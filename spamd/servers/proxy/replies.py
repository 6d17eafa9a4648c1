"""SMTP replies (RFC 5321 section 4.2): making ours, and parsing the next hop's."""

import re
from collections import deque
from typing import NamedTuple, Self

from spamd.errors import ProtocolError
from spamd.message.inert import inert

MAX_REPLY_BYTES = 64 * 1024

_LINE = re.compile(rb"([2-5]\d\d)(?:([ -])(.*))?")
_CONTROLS = bytes.maketrans(bytes(range(32)) + b"\x7f", b" " * 33)


class Reply(NamedTuple):
    code: int
    lines: tuple[bytes, ...]  # without the code and the line end

    @classmethod
    def of(cls, line: str) -> Self:
        return cls(int(line[:3]), (line[4:].encode(),))

    @property
    def positive(self) -> bool:
        return self.code < 300

    def __bytes__(self) -> bytes:
        last = b"%d %b\r\n" % (self.code, self.lines[-1])
        if len(self.lines) == 1:
            return last
        return b"".join([b"%d-%b\r\n" % (self.code, line) for line in self.lines[:-1]]) + last

    def __str__(self) -> str:
        return f"{self.code} {inert(b' '.join(self.lines)[:200].decode(errors='replace'))}"


OK = Reply.of("250 2.0.0 OK")


class ReplyParser:
    """Takes bytes, however they are split, and queues each complete reply in `ready`."""

    def __init__(self) -> None:
        self.ready: deque[Reply] = deque()
        self._rest = b""
        self._code = b""
        self._lines: list[bytes] = []
        self._size = 0

    @property
    def empty(self) -> bool:
        return not (self.ready or self._lines or self._rest)

    def feed(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in lines:
            self._size += len(line)
            self._check_size(self._size)
            self._take(line)
        self._check_size(self._size + len(self._rest))

    @staticmethod
    def _check_size(size: int) -> None:
        if size > MAX_REPLY_BYTES:
            raise ProtocolError(f"its reply is longer than {MAX_REPLY_BYTES} bytes")

    def _take(self, line: bytes) -> None:
        match = _LINE.fullmatch(line.removesuffix(b"\r"))
        if not match or (self._lines and match[1] != self._code):
            raise ProtocolError(f"it sent {line[:80]!r}, which is no SMTP reply")
        self._code, separator, text = match.groups(b"")
        # The text goes on to the sender, who might take a bare CR for the start of another reply.
        self._lines.append(text.translate(_CONTROLS))
        if separator != b"-":
            self.ready.append(Reply(int(self._code), tuple(self._lines)))
            self._lines, self._size = [], 0
