"""Chooses what to learn from the mail that lies in folders which we had not seen before."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from spamd.labels import Label
from spamd.mailboxes.watcher.examiner import Examiner, first_seen
from spamd.mailboxes.watcher.history import History
from spamd.mailboxes.watcher.listing import Listing
from spamd.mailboxes.watcher.records import Entry, Step
from spamd.mailboxes.watcher.rules import lesson_of
from spamd.mailboxes.watcher.site import Site
from spamd.settings import Settings

SITE_LESSONS = 50_000
FEWEST_FOR_A_LABEL = 5
MOST_LIVE_FILES = 100  # more than these, all new, are a mailbox being copied in


class File(NamedTuple):
    listing: Listing
    entry: Entry
    status: os.stat_result


def with_status(listing: Listing, entries: Iterable[Entry]) -> Iterator[File]:
    for entry in entries:
        with suppress(OSError):  # it has moved on, and the next visit finds it
            yield File(listing, entry, os.lstat(listing.paths[entry.name]))


def quota(settings: Settings, mailboxes: int) -> int:
    """How many filed messages of each label one mailbox may teach."""
    share = max(SITE_LESSONS // (2 * max(mailboxes, 1)), FEWEST_FOR_A_LABEL)
    return min(share, (settings.limits.user_lessons + 1) // 2)


def sort_out(
    listings: Iterable[Listing],
    examiner: Examiner,
    history: History,
    site: Site,
    erased: float | None,
) -> None:
    """Mark the newest of each label as FILED. What has just been put there stays an arrival."""
    files = [
        file
        for listing in listings
        for file in with_status(listing, listing.at_step(Step.ARRIVED))
        if not history.knows(file.entry.name)
    ]
    older = [file for file in files if file.status.st_ctime < site.started]
    if len(files) - len(older) <= MOST_LIVE_FILES:
        files = older
    taken: Counter[Label] = Counter()
    for listing, entry, status in sorted(files, key=lambda file: -file.status.st_mtime):
        entry = first_seen(listing, entry, status)
        taught = lesson_of(examiner.sighting(listing, entry))
        # The mailbox may only have moved, which must not bring an erased user back.
        predates = erased is not None and status.st_mtime < erased
        if taught is None and not predates:
            step = Step.WAITING if listing.folder.role in ("inbox", "other") else Step.SETTLED
        elif taught and not predates and taken[taught[0]] < site.quota:
            taken[taught[0]] += 1
            step = Step.FILED
        else:
            step = Step.OLD_JUNK if listing.folder.role == "junk" else Step.SETTLED
        listing.update(entry._replace(step=step))
