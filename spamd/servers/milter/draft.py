"""Puts a message together again from the pieces that a milter is shown."""

import io
from typing import NamedTuple

from spamd.message.stamp import is_own_field
from spamd.settings import Limits

# The mail server searches the header afresh for each field that it is asked to remove.
MAX_FORGED_FIELDS = 1000
MAX_ADDRESS_BYTES = 1024


class Mail(NamedTuple):
    message: bytes | None  # None if it is over the size limit
    recipients: list[str]  # none if there are too many, so that the score is the site's
    forged: list[tuple[bytes, int]]  # incoming copies of our fields: a name, and which of that name


class Draft:
    def __init__(self, limits: Limits, received: bytes) -> None:
        self._limits = limits
        self._room = limits.message_bytes
        self._text = io.BytesIO()  # gives up its bytes without a copy
        self._text.write(received)
        self._recipients: list[str] = []
        self._forged: list[tuple[bytes, int]] = []
        self._copies: dict[bytes, int] = {}
        self._in_header = True

    @property
    def size(self) -> int:
        return 0 if self._text.closed else self._text.tell()

    def add_recipient(self, path: bytearray) -> None:
        if len(self._recipients) <= self._limits.recipients:
            address = path[:MAX_ADDRESS_BYTES].removeprefix(b"<").removesuffix(b">")
            self._recipients.append(address.decode(errors="replace"))

    def add_field(self, name: bytes, separator: bytes, value: bytearray) -> None:
        if is_own_field(name) and len(self._forged) <= MAX_FORGED_FIELDS:
            key = name.strip().lower()
            self._copies[key] = self._copies.get(key, 0) + 1
            self._forged.append((name, self._copies[key]))
        if b"\n" in value:  # mail servers fold with a bare LF here
            value = value.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        self._write(name + separator + value + b"\r\n")

    def add_body(self, chunk: bytearray) -> None:
        if self._in_header:
            self._in_header = False
            self._write(b"\r\n")
        self._write(chunk)

    def close(self) -> Mail:
        too_many = len(self._recipients) > self._limits.recipients
        message = None if self._text.closed else self._text.getvalue()
        return Mail(message, [] if too_many else self._recipients, self._forged)

    def _write(self, data: bytes | bytearray) -> None:
        self._room -= len(data)
        if self._room >= 0:
            self._text.write(data)
        else:
            self._text.close()
