"""SMTP replies (RFC 5321 section 4.2): making ours, and parsing the next hop's."""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Self

from spamd.errors import ProtocolError
from spamd.message.inert import inert

MAX_REPLY_BYTES = 64 * 1024

_LINE = re.compile(rb"([2-5]\d\d)(?:([ -])(.*))?")
_PLAIN_REPLY = re.compile(rb"[2-5]\d\d [ -~]{0,512}\r\n")  # nearly all are, and need no repair
_CONTROLS = bytes.maketrans(bytes(range(32)) + b"\x7f", b" " * 33)


class Reply(NamedTuple):
    code: int
    text: bytes  # as it goes on the wire

    @classmethod
    def of(cls, line: str) -> Self:
        return cls(int(line[:3]), f"{line}\r\n".encode())

    @classmethod
    def listing(cls, code: int, lines: Sequence[bytes]) -> Self:
        start = b"".join([b"%d-%b\r\n" % (code, line) for line in lines[:-1]])
        return cls(code, b"%b%d %b\r\n" % (start, code, lines[-1]))

    @property
    def positive(self) -> bool:
        return self.code < 300

    @property
    def lines(self) -> list[bytes]:
        """Without the code and the line end."""
        return [line[4:] for line in self.text.splitlines()]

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
        if not (self._lines or self._rest) and _PLAIN_REPLY.fullmatch(data):
            self.ready.append(Reply(int(data[:3]), data))
            return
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
            self.ready.append(Reply.listing(int(self._code), self._lines))
            self._lines, self._size = [], 0
