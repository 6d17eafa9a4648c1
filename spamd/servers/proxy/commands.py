"""Splits what a sender writes into commands, and reads the paths of MAIL and RCPT."""

import re
from typing import NamedTuple

from spamd.errors import ProtocolError

MAX_COMMAND_BYTES = 4096  # RFC 5321 has 512; DSN and SMTPUTF8 add to it, and Postfix takes 2048
MAX_LINE_BYTES = 64 * 1024  # up to here a long line is only refused; beyond it, so is the client

_COMMAND = re.compile(rb"([A-Za-z]+)(?: ([^\r\n\0]*))?")
_PATH = re.compile(
    rb"""(?:MAIL\ +FROM|RCPT\ +TO):\ *+
    (?: <(?:@[^:>"]*+:)?+ ((?:[^">]++|"(?:[^"\\]|\\.)*+")*+) >  # a source route is no part of it
      | ([^\s<]\S*+) )                                          # old clients leave out the brackets
    (\s.*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_SIZE = re.compile(rb"\sSIZE=(\d{1,20})(?!\S)", re.IGNORECASE)


class Command(NamedTuple):
    verb: str  # in upper case; empty if the line is too long, or unsafe to pass on
    argument: str
    line: bytes


class Path(NamedTuple):
    """A MAIL or RCPT command."""

    line: bytes  # as it came, which is how it goes on
    address: str
    parameters: bytes

    @property
    def declared_size(self) -> int:
        match = _SIZE.search(self.parameters)
        return int(match[1]) if match else 0


def parse_path(line: bytes) -> Path | None:
    """Find the address, and leave it to the next hop to judge."""
    if not (match := _PATH.fullmatch(line)):
        return None
    bracketed, bare, parameters = match.groups(b"")
    return Path(line, (bracketed or bare).decode(errors="replace"), parameters)


class CommandParser:
    """Takes bytes, however they are split, and gives them back a command at a time."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._searched = 0
        # Somebody typing into netcat ends lines with LF. But from a client that has once sent
        # CRLF, a bare LF is part of an argument, and must not start another command.
        self._line_end = b"\n"
        self._next: Command | None = None

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def peek(self) -> Command | None:
        """The next command, or None until it is complete."""
        if self._next is None and self._buffer:
            self._next = self._parse()
        return self._next

    def take(self) -> Command | None:
        command, self._next = self._next, None
        return command or (self._parse() if self._buffer else None)

    def take_rest(self) -> bytes:
        """What follows the last command taken, which the caller has not peeked at."""
        rest = bytes(self._buffer)
        self._buffer.clear()
        self._searched = 0
        return rest

    def _parse(self) -> Command | None:
        end = self._buffer.find(self._line_end, self._searched, MAX_LINE_BYTES)
        if end < 0:
            if len(self._buffer) >= MAX_LINE_BYTES:
                raise ProtocolError(f"a command is longer than {MAX_LINE_BYTES} bytes")
            self._searched = len(self._buffer) - 1
            return None
        line = bytes(self._buffer[:end])
        del self._buffer[: end + len(self._line_end)]
        self._searched = 0
        if self._line_end == b"\n" and line.endswith(b"\r"):
            self._line_end, line = b"\r\n", line[:-1]
        if len(line) > MAX_COMMAND_BYTES or not (match := _COMMAND.fullmatch(line)):
            return Command("", "", line)
        verb, argument = match.groups(b"")
        return Command(verb.decode().upper(), argument.strip().decode(errors="replace"), line)
