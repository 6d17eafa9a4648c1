"""Hears from inotify which place has changed. Events only hasten what the sweep would find."""

import errno
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

# watchdog's Observer takes a thread for each root, or else watches a whole tree, tmp/ and Trash
# too, and gives all of it up when watches run out. So we use the layer under it.
from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyConstants,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)

from spamd.mailboxes.maildir import is_bookkeeping
from spamd.mailboxes.watcher.place import Place

log = logging.getLogger(__name__)

LIMIT_FILE = Path("/proc/sys/fs/inotify/max_user_watches")
OUR_SHARE = 0.8  # Dovecot runs as the same user, and needs watches for IDLE
RESERVED = 5  # for each mailbox: Junk's two directories, its own, and the Inbox's two

_MASK = Mask(
    InotifyConstants.IN_CREATE
    | InotifyConstants.IN_DELETE
    | InotifyConstants.IN_MOVE
    | InotifyConstants.IN_CLOSE_WRITE
    | InotifyConstants.IN_ONLYDIR
)


def watch_budget() -> int:
    with suppress(OSError):
        return int(int(LIMIT_FILE.read_text()) * OUR_SHARE)
    return int(8192 * OUR_SHARE)  # the kernel's least default; systemd can hide /proc/sys


class Notifier:
    def __init__(self, changed: Callable[[Place], None], lost: Callable[[], None]) -> None:
        self.changed = changed
        self.lost = lost
        self._spare = watch_budget()
        self._watches: dict[Place, dict[str, _Watch]] = {}
        self._warned = False
        self._inotify: InotifyFD | None = None
        try:
            self._inotify = InotifyFD()
            self._inotify.start()
        except OSError as error:
            self._warn(error.strerror)

    def watch(self, place: Place, directories: Sequence[str], places: int) -> bool:
        """Watch as many of these as leaves some for all `places`. True if that adds a watch."""
        if self._inotify is None:
            return False
        before = self._watches.pop(place, {})
        self._spare += len(before)
        others = max(places - len(self._watches) - 1, 0)
        most = max(self._spare - RESERVED * others, -(-self._spare // (others + 1)))
        if len(directories) > most:
            self._warn("fs.inotify.max_user_watches is too low")
        watches, added = {}, False
        for path in directories[:most]:
            try:
                inode = os.stat(path).st_ino
                if path in before and before[path].inode == inode:
                    watches[path] = before.pop(path)
                else:
                    watches[path] = _Watch(self, self._inotify, place, path, inode)
                    added = True
            except OSError as error:
                if error.errno == errno.ENOSPC:
                    self._warn("the inotify watches have run out")
        self._inotify.remove_callbacks([w.handle for w in before.values() if w.inode is not None])
        self._spare -= len(watches)
        if directories:
            self._watches[place] = watches
        return added

    def close(self) -> None:
        if self._inotify:
            self._inotify.stop()
            self._inotify.join()

    def _warn(self, cause: str | None) -> None:
        if not self._warned:
            self._warned = True
            log.warning("%s, so some moves will be noticed late; run `spamd doctor`", cause)


class _Watch:
    __slots__ = ("_descriptor", "_notifier", "_path", "_place", "inode")

    def __init__(
        self, notifier: Notifier, inotify: InotifyFD, place: Place, path: str, inode: int
    ) -> None:
        self._notifier = notifier
        self._place = place
        self._path = path
        self.inode: int | None = inode  # None once the kernel has dropped the watch
        self._descriptor = inotify.add_callback(
            os.fsencode(path), _MASK, self, CallbackId(id(self))
        )

    @property
    def handle(self) -> tuple[WatchDescriptor, CallbackId]:
        return self._descriptor, CallbackId(id(self))

    def on_event(self, event: InotifyEvent) -> None:
        name = os.fsdecode(event.name)
        if not event.is_directory:
            if is_bookkeeping(name):
                return
            if event.is_delete or event.is_moved_from:
                self._place.file_left(self._path, name, event.is_delete)
        self._notifier.changed(self._place)

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        self.inode = None
        self._notifier.changed(self._place)

    def on_queue_overflow(self) -> None:
        """The watches themselves stay in place."""

    def on_events_lost(self) -> None:
        self._notifier.lost()
