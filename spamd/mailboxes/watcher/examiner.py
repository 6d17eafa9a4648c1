"""Opens the files of one user's mailbox, and turns what the rules say of them into lessons."""

import os
import re
import time

from spamd.engine.lesson import Lesson
from spamd.errors import InputError
from spamd.labels import Verdict
from spamd.mailboxes.files import read_message
from spamd.mailboxes.watcher.history import History
from spamd.mailboxes.watcher.listing import Listing
from spamd.mailboxes.watcher.outbox import Outbox, Teacher
from spamd.mailboxes.watcher.records import Entry, Step, copy_key
from spamd.mailboxes.watcher.rules import Sighting, lesson_of
from spamd.mailboxes.watcher.unfinished import LONGEST_WAIT_SECONDS, is_unfinished, try_opening
from spamd.message.digest import digests
from spamd.message.stamp import stamped_verdict
from spamd.settings import Settings

DAY_SECONDS = 86_400

_STATED_SIZE = re.compile(r",S=([0-9]{1,12})")


class Examiner:
    def __init__(self, settings: Settings, teacher: Teacher, user: str, outbox: Outbox) -> None:
        self._settings = settings
        self._teacher = teacher
        self._user = user
        self._outbox = outbox
        self.keep_seconds = settings.keep_days * DAY_SECONDS

    def sighting(self, listing: Listing, entry: Entry) -> Sighting:
        """As much as can be told without opening the file."""
        path = listing.paths[entry.name]
        return Sighting(
            listing.folder.role,
            verdict=Verdict.SPAM if entry.step == Step.SUSPECT else None,
            flags=listing.flags(entry),
            archive=listing.folder.archive,
            untouched=path.rpartition("/")[0].endswith("/new"),
            marked_junk=listing.is_marked_junk(entry),
            filed=entry.step == Step.FILED,
            kept=0 < entry.read <= time.time() - self.keep_seconds,
        )

    def examine(
        self, listing: Listing, entry: Entry, status: os.stat_result, history: History
    ) -> bool:
        """Update the entry, and note its lesson. False if the file is not complete yet.

        Raises OSError if it cannot be opened, which may pass, and InputError if it is not mail.
        """
        message = self._read(listing.paths[entry.name], status)
        if message is None:
            return False
        brief_digest, digest = digests(message)
        if entry.step == Step.ARRIVED:
            entry = first_seen(listing, entry, status)
        entry = entry._replace(digest=copy_key(message, digest))
        if entry.step == Step.OLD_JUNK or listing.folder.role in ("sent", "drafts"):
            listing.update(entry._replace(step=Step.SETTLED))
            return True

        delivery = self._teacher.delivery(self._user, brief_digest)
        verdict = delivery.score.verdict if delivery else stamped_verdict(message)
        sighting = self.sighting(listing, entry)._replace(verdict=verdict)
        if entry.step == Step.ARRIVED:
            sighting = sighting._replace(origin=history.origin(entry.name, entry.digest, delivery))
        if taught := lesson_of(sighting):
            label, source = taught
            # A move sets the ctime, so one made while we were stopped keeps its place in time.
            when = min(status.st_ctime, entry.seen) if source.explicit else entry.seen
            self._outbox.add(Lesson.of(message, label, self._user, source, when))
        listing.update(entry._replace(step=Step.SETTLED if taught else _next_step(sighting)))
        return True

    def _read(self, path: str, status: os.stat_result) -> bytes | None:
        if is_unfinished(path, status):
            return None
        recent = time.time() - status.st_mtime < LONGEST_WAIT_SECONDS
        try:
            message = read_message(path, self._settings.limits.message_bytes, follow_symlinks=False)
        except InputError:
            if recent and not status.st_size:
                return None
            try_opening(path)
            raise
        stated = _STATED_SIZE.search(os.path.basename(path))
        if recent and stated and len(message) == status.st_size < int(stated[1]):
            return None
        return message


def first_seen(listing: Listing, entry: Entry, status: os.stat_result) -> Entry:
    """Mail that is already read when we meet it counts as read since it was delivered."""
    now = time.time()
    read = int(min(max(status.st_mtime, 1), now)) if listing.is_read(entry) else 0
    return entry._replace(seen=now, read=read)


def _next_step(sighting: Sighting) -> Step:
    if sighting.role == "junk" or sighting.origin in ("sent", "drafts"):
        return Step.SETTLED
    return Step.SUSPECT if sighting.verdict is Verdict.SPAM else Step.WAITING
