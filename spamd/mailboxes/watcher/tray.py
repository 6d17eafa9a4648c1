"""One spam or ham folder of `train_dir`. Its files are the user's, and are only read."""

import os
import socket
import stat
import struct
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from spamd.engine.lesson import Lesson
from spamd.errors import InputError
from spamd.labels import Label, Source
from spamd.mailboxes.files import messages_in
from spamd.mailboxes.maildir import MAX_DEPTH, is_bookkeeping, unique_name
from spamd.mailboxes.watcher.place import NEVER, Place, Progress, Share, Visit, row_key
from spamd.mailboxes.watcher.site import Site
from spamd.mailboxes.watcher.unfinished import is_unfinished, next_try, try_opening
from spamd.message.digest import digest

VERSION = 1
UNFINISHED_SUFFIXES = (".tmp", ".part", ".partial", ".crdownload", "~")

_HEADER = struct.Struct("<BQqQ16s")


class Learned(NamedTuple):
    """What was learned from one file."""

    version: tuple[int, int]  # its size and mtime
    last_size: int  # of its last message, which may have been cut short
    last_digest: bytes
    digests: frozenset[bytes]  # the first 8 bytes of each

    @classmethod
    def unpack(cls, state: bytes) -> Self | None:
        if len(state) < _HEADER.size or state[0] != VERSION:
            return None
        _, size, mtime, last_size, last_digest = _HEADER.unpack_from(state)
        digests = frozenset(state[at : at + 8] for at in range(_HEADER.size, len(state), 8))
        return cls((size, mtime), last_size, last_digest, digests)

    def pack(self) -> bytes:
        header = _HEADER.pack(VERSION, *self.version, self.last_size, self.last_digest)
        return header + b"".join(sorted(self.digests))


class _File(NamedTuple):
    path: str
    key: bytes
    status: os.stat_result
    before: Learned | None


class Tray(Place):
    def __init__(self, path: str, user: str, label: Label, site: Site) -> None:
        super().__init__(path)
        self._user = user
        self._label = label
        self._outbox = site.outbox
        self._roles = site.roles
        self._limit = site.settings.limits.message_bytes
        # Hosts that share a database each have a `train_dir` of their own at the same path.
        self._names = socket.gethostname(), path
        self._owner = row_key(*self._names)
        self._files: list[str] = []
        self._reading: dict[bytes, Generator[None, None, None]] = {}  # mboxes that are part read

    def survey(self) -> Sequence[str]:
        directories, self._files = [], []
        for directory, below, names in os.walk(self.path, onerror=self.complain):
            too_deep = directory[len(self.path) :].count("/") >= MAX_DEPTH
            below[:] = [] if too_deep else self._subfolders(below)
            directories.append(directory)
            self._files += (
                f"{directory}/{name}"
                for name in names
                if not (is_bookkeeping(name) or name.endswith(UNFINISHED_SUFFIXES))
            )
        # The files too, since an mbox grows with no change to its directory.
        self._sweep_over([self.path, *directories[1:], *self._files])
        return directories

    def visit(self) -> Visit:
        states = self._outbox.states(self._owner)
        files = list(self._look_at_files(states))
        try_opening(self.path)  # out of sight is not gone
        gone = states.keys() - {file.key for file in files}
        self._outbox.record(self._owner, dict.fromkeys(gone))
        work = [f for f in files if not f.before or f.before.version != _version(f.status)]
        work.sort(key=lambda file: (file.key in self._reading, -file.status.st_ctime))
        self._reading = {f.key: self._reading[f.key] for f in work if f.key in self._reading}
        share, retry = Share(), NEVER
        for done, file in enumerate(work):
            if file.key not in self._reading and not self._is_ready(file):
                retry = min(retry, next_try(file.status))
                continue
            for _ in self._reading.setdefault(file.key, self._learn(file)):
                if not share.take():
                    yield Progress(urgent=len(work) - done)
                    share = Share()
            del self._reading[file.key]
        yield Progress(due=retry)

    def _subfolders(self, names: list[str]) -> list[str]:
        if "cur" not in names:
            return [name for name in names if name != "tmp" and not name.startswith(".")]
        is_ham = self._label is Label.HAM
        return [n for n in names if n != "tmp" and not (is_ham and self._roles.is_unwanted(n))]

    def _look_at_files(self, states: dict[bytes, bytes]) -> Iterator[_File]:
        for path in self._files:
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(path)).st_mode):
                    key = row_key(*self._names, _lasting_name(path))
                    yield _File(path, key, status, Learned.unpack(states.get(key, b"")))

    def _is_ready(self, file: _File) -> bool:
        try:
            try_opening(file.path)
        except OSError as error:
            self.complain(error)
            return False
        return not is_unfinished(file.path, file.status)

    def _learn(self, file: _File) -> Generator[None, None, None]:
        """Teach the messages that this file did not hold before, pausing ahead of each."""
        before, digests, last_size, last_digest = file.before, set(), 0, b""
        when = min(file.status.st_ctime, time.time())
        for _, message in messages_in([file.path], self._limit):
            yield
            if isinstance(message, InputError):
                self.complain(message)
                continue
            last_size, last_digest = len(message), digest(message)
            digests.add(last_digest[:8])
            if before and last_digest[:8] in before.digests:
                continue
            lesson = Lesson.of(message, self._label, self._user, Source.TRAIN_DIR, when)
            if before and digest(message[: before.last_size]) == before.last_digest:
                # The writer had only paused, so what we learned then was half of this message.
                self._outbox.add(lesson._replace(digest=before.last_digest, label=None))
            self._outbox.add(lesson)
        learned = Learned(_version(file.status), last_size, last_digest, frozenset(digests))
        self._outbox.record(self._owner, {file.key: learned.pack()})


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns % 2**63  # a file can bear any date


def _lasting_name(path: str) -> str:
    """In a Maildir, a file stays the same one when it is read or flagged."""
    directory = os.path.dirname(path).removesuffix("/new").removesuffix("/cur")
    return f"{directory}/{unique_name(path)}"
