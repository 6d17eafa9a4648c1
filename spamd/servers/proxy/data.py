"""A message on the wire: its end mark and its stuffed dots (RFC 5321 section 4.5.2)."""

import io
from collections.abc import Iterable, Iterator

from spamd.servers.proxy.dots import find_end_mark, stuffed, unstuffed

SLICE_BYTES = 256 * 1024

# Nothing else ends a message. A server that takes a bare CR or LF here lets mail be smuggled.
_END = b"\r\n.\r\n"


class DataParser:
    """Takes what follows DATA, however it is split, and collects the message."""

    def __init__(self) -> None:
        # Unlike a list of chunks or a bytearray, this becomes `bytes` without a second copy.
        self._message: io.BytesIO | None = io.BytesIO()
        self._held = b"\r\n"  # what may be the start of the end mark; at first, the end of DATA
        self._skip = len(self._held)
        self.size = 0

    def feed(self, data: bytes) -> bytes | None:
        """None until the message has ended, and then the bytes that follow it."""
        data = self._held + data
        end = find_end_mark(data)
        if end >= 0:
            cut, rest = end + 2, data[end + len(_END) :]
        else:
            cut, rest = _start_of_unfinished_end(data), None
            self._held = data[cut:]
        self._keep(unstuffed(data[:cut]))
        return rest

    def discard(self) -> None:
        """Free the message, and from now on only look for its end."""
        self._message = None

    def take(self) -> bytes:
        assert self._message is not None
        message, self._message = self._message.getvalue(), None
        return message

    def _keep(self, text: bytes) -> None:
        if text:
            self.size += len(text) - self._skip
            if self._message is not None:
                self._message.write(memoryview(text)[self._skip :])
            self._skip = 0


def _start_of_unfinished_end(data: bytes) -> int:
    lengths = range(len(_END) - 1, 0, -1)
    return len(data) - next((n for n in lengths if data.endswith(_END[:n])), 0)


def on_the_wire(parts: Iterable[bytes | memoryview]) -> Iterator[bytes]:
    """The parts with their dots stuffed, in slices, the last of which holds the end mark."""
    waiting = b""
    at_line_start = True
    for part in parts:
        for start in range(0, len(part), SLICE_BYTES):
            if len(waiting) >= SLICE_BYTES:
                yield waiting
                waiting = b""
            text = bytes(part[start : start + SLICE_BYTES])
            if at_line_start and text.startswith(b"."):
                waiting += b"."
            waiting += stuffed(text)
            at_line_start = text.endswith(b"\n")
    yield waiting + (b".\r\n" if at_line_start else _END)
