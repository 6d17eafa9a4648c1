"""The log: one line for each event, plain or JSON, that no reader can hold mail up with.

Every process puts its lines into one pipe, and the supervisor copies them to standard error as
fast as that takes them. Lines that find the pipe full are counted and dropped.
"""

import json
import logging
import os
import re
import select
import time
import traceback
from functools import lru_cache

from spamd.daemon.board import LOST_LOG_LINES, Board
from spamd.daemon.pipe import MAX_LINE_BYTES, LinePipe
from spamd.errors import SpamdError
from spamd.message.inert import inert

Fields = dict[str, str | int | float | None]

STDERR = 2
_NEEDS_QUOTES = re.compile(r'[ "=\\]|^$').search


class Log(logging.Handler):
    """Handles `logging` records. The line for each message skips that machinery, for speed."""

    def __init__(self, board: Board, log_format: str) -> None:
        super().__init__()
        self.log_format = log_format
        self.pipe = LinePipe()
        self._board = board
        self._unwritten = memoryview(b"")

    def event(self, name: str, fields: Fields, level: str = "info") -> None:
        """Fields that are None are left out."""
        line = self._line(name, fields, level)
        room = MAX_LINE_BYTES
        while len(line) > MAX_LINE_BYTES:
            room //= 2
            cut = {key: v[:room] if isinstance(v, str) else v for key, v in fields.items()}
            line = self._line(name[:room], cut, level)
        if not self.pipe.put(line):
            self._board.own[LOST_LOG_LINES] += 1

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        fields: Fields = {"error": describe(error) if error else None}
        self.event(record.getMessage(), fields, record.levelname.lower())

    def _line(self, name: str, fields: Fields, level: str) -> bytes:
        now = time.time()
        moment = f"{_second(int(now))}.{int(now % 1 * 1000):03}Z"
        if self.log_format == "json":
            known = {key: value for key, value in fields.items() if value is not None}
            line = json.dumps({"time": moment, "level": level, "event": name, **known})
        else:
            pairs = [
                f"{key}={json.dumps(value, ensure_ascii=False)}"
                if isinstance(value, str) and _NEEDS_QUOTES(value)
                else f"{key}={value}"
                for key, value in fields.items()
                if value is not None
            ]
            line = " ".join((moment, level, name, *pairs))
        return f"{inert(line)}\n".encode()

    def copy_out(self) -> bool:
        """Write what standard error takes without blocking. Return whether that was all."""
        self._unwritten = self._unwritten or memoryview(self.pipe.take())
        while self._unwritten and select.select([], [STDERR], [], 0)[1]:
            try:
                written = os.write(STDERR, self._unwritten[:MAX_LINE_BYTES])
            except BlockingIOError:
                break
            except OSError:  # a full disk, or a reader that has gone
                self._board.own[LOST_LOG_LINES] += bytes(self._unwritten).count(b"\n")
                written = len(self._unwritten)
            self._unwritten = self._unwritten[written:]
        return not self._unwritten

    def drain(self, seconds: float) -> None:
        """Copy out the last lines, for as long as standard error takes some every so often."""
        self._unwritten = memoryview(bytes(self._unwritten) + self.pipe.take())
        while not self.copy_out() and select.select([], [STDERR], [], seconds)[1]:
            pass


def describe(error: BaseException) -> str:
    """Our own errors and the system's are given whole. The text of any other may quote mail."""
    if isinstance(error, SpamdError | OSError):
        return str(error) or type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in reversed(frames)]
    return f"{type(error).__name__} at {' from '.join(places)}"


@lru_cache(maxsize=1)
def _second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
