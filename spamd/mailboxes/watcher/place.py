"""What the watcher needs of each place that it looks at."""

import logging
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from spamd.message.inert import inert

log = logging.getLogger(__name__)

NEVER = float("inf")
VISIT_FILES = 200
VISIT_SECONDS = 0.25
SECOND = 10**9  # in nanoseconds; the coarsest file systems keep only whole ones
CLOCK_REALTIME_COARSE = 5  # Linux's clock for file times, which `time` has no name for
UNSURE = 0  # the stamp of directories that could change again with no new time


class Progress(NamedTuple):
    """What a visit has left to do."""

    urgent: int = 0  # messages that somebody has just put there
    idle: int = 0  # messages that can wait
    due: float = NEVER  # when to come back although nothing has changed


Visit = Generator[Progress, None, None]


class Share:
    """So many messages that one place keeps the others waiting only for a moment."""

    def __init__(self) -> None:
        self._left = VISIT_FILES
        self._deadline = time.monotonic() + VISIT_SECONDS

    def take(self) -> bool:
        self._left -= 1
        return self._left >= 0 and time.monotonic() < self._deadline


class Place(ABC):
    def __init__(self, path: str) -> None:
        self.path = path
        self._directories: Sequence[str] = ()
        self._stamp = UNSURE
        self._complained = False

    @abstractmethod
    def survey(self) -> Sequence[str]:
        """Find the directories, cheaply. Return those worth a watch, the most telling first."""

    @abstractmethod
    def visit(self) -> Visit:
        """After a survey, deal with what has changed, a share at a time. It may be cut short."""

    def file_left(self, directory: str, name: str, deleted: bool) -> None:  # noqa: B027
        """Hear of a file that was renamed or deleted. Called from another thread."""

    def has_changed(self) -> bool:
        return self._stamp == UNSURE or self._stamp != stamp_of(self._directories)

    def complain(self, problem: object) -> None:
        """Log this place's first problem. What has just been moved away is none."""
        if not (self._complained or isinstance(problem, FileNotFoundError)):
            self._complained = True
            if isinstance(problem, OSError):
                problem = f"{problem.filename or self.path}: {problem.strerror}"
            log.warning("cannot learn from %s; run `spamd doctor`", inert(str(problem)))

    def _sweep_over(self, directories: Sequence[str]) -> None:
        self._directories, self._stamp = directories, stamp_of(directories)


def stamp_of(directories: Iterable[str]) -> int:
    """A number that changes whenever a file comes or goes in one of these directories."""
    now = time.clock_gettime_ns(CLOCK_REALTIME_COARSE)
    times = []
    for directory in directories:
        try:
            times.append(os.stat(directory).st_ctime_ns)
        except OSError:
            times.append(0)
    if any(-SECOND < now - at <= (0 if at % SECOND else SECOND) for at in times):
        return UNSURE
    return short_key(repr(times))


def row_key(*names: str) -> bytes:
    return blake2b(os.fsencode("\0".join(names)), digest_size=16).digest()


def short_key(name: str) -> int:
    return int.from_bytes(blake2b(os.fsencode(name), digest_size=8).digest())
