"""Tells a file that is still being written from one that is ready to be read."""

import fcntl
import os
import signal
import time

QUIET_SECONDS = 0.2
LONGEST_WAIT_SECONDS = 30.0


def is_unfinished(path: str, status: os.stat_result) -> bool:
    # A later ctime means that it was renamed or linked into place after the last write.
    in_place = status.st_mtime_ns == status.st_ctime_ns
    return (in_place and 0 <= time.time() - status.st_mtime < QUIET_SECONDS) or _has_writer(path)


def next_try(status: os.stat_result) -> float:
    """When to look at an unfinished file again: the longer it has lain, the later."""
    now = time.time()
    return now + min(max((now - status.st_mtime) / 10, QUIET_SECONDS), LONGEST_WAIT_SECONDS)


def try_opening(path: str) -> None:
    """`os.access` would overlook the capability with which we read system users' mail."""
    os.close(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))


def _has_writer(path: str) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Only its owner may ask."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            # A writer who comes while we hold the lease raises a signal; SIGIO would end us.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        finally:
            os.close(descriptor)
    except BlockingIOError:
        # NFS gives this answer whenever it holds no delegation, so it must not count for ever.
        return time.time() - os.lstat(path).st_mtime < LONGEST_WAIT_SECONDS
    except OSError:
        return False
    return False
