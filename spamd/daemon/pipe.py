"""A pipe of lines from any of the daemon's processes to one of them."""

import fcntl
import os
import select
from contextlib import suppress

CAPACITY = 2**20
MAX_LINE_BYTES = select.PIPE_BUF  # the kernel writes this much whole, or not at all


class LinePipe:
    """Made before the fork. It never blocks, and what is in it outlives both ends' processes."""

    def __init__(self) -> None:
        self._read_end, self._write_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        with suppress(PermissionError):  # over this user's quota, the pipe keeps its 64 KB
            fcntl.fcntl(self._write_end, fcntl.F_SETPIPE_SZ, CAPACITY)

    def fileno(self) -> int:
        return self._read_end

    def put(self, line: bytes) -> bool:
        """Whether there was room for the line, which ends in LF."""
        if len(line) > MAX_LINE_BYTES:
            return False
        try:
            os.write(self._write_end, line)
        except BlockingIOError:
            return False
        return True

    def take(self) -> bytes:
        """All the lines that are waiting."""
        try:
            return os.read(self._read_end, CAPACITY)
        except BlockingIOError:
            return b""
