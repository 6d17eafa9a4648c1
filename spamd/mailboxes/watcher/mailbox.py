"""One user's Maildir, as the watcher visits it."""

import time
from collections import deque
from collections.abc import Generator, Sequence
from itertools import zip_longest

from spamd.errors import InputError
from spamd.mailboxes.maildir import Folder, Layout, read_layout, unique_name
from spamd.mailboxes.watcher.changes import Changes, Departure
from spamd.mailboxes.watcher.examiner import Examiner
from spamd.mailboxes.watcher.first_look import File, sort_out, with_status
from spamd.mailboxes.watcher.history import History
from spamd.mailboxes.watcher.listing import Listing
from spamd.mailboxes.watcher.place import (
    NEVER,
    Place,
    Progress,
    Share,
    Visit,
    row_key,
    short_key,
)
from spamd.mailboxes.watcher.records import Step
from spamd.mailboxes.watcher.rules import lesson_of
from spamd.mailboxes.watcher.site import Site
from spamd.mailboxes.watcher.unfinished import next_try

MOST_EVENTS = 1000  # heard of between two visits; beyond that the listing alone tells


class Mailbox(Place):
    def __init__(self, site: Site, path: str, user: str) -> None:
        super().__init__(path)
        self._site = site
        self._user = user
        self._folders: list[Folder] = []
        self._complete = False
        self._departures: list[Departure] = []

    def survey(self) -> Sequence[str]:
        layout = read_layout(self.path, self._site.roles)
        for error in layout.unreadable:
            self.complain(error)
        self._complete = not layout.unreadable
        # Nothing that enters or leaves a trash can teaches anything.
        self._folders = [folder for folder in layout.folders if folder.role != "trash"]
        self._sweep_over([*layout.branches, *(d for f in self._folders for d in f.directories)])
        return directories_to_watch(layout)

    def file_left(self, directory: str, name: str, deleted: bool) -> None:
        if len(self._departures) < MOST_EVENTS:
            folder = directory.rpartition("/")[0]
            self._departures.append(Departure(folder, short_key(unique_name(name)), deleted))

    def visit(self) -> Visit:
        if not self._folders:  # an unmounted store looks like this, and must change nothing
            return
        site, owner = self._site, row_key(self.path)
        examiner = Examiner(site.settings, site.teacher, self._user, site.outbox)
        states = site.outbox.states(owner)
        departures, self._departures = self._departures, []
        changes = Changes(self.path, states, departures)
        ripe = time.time() - examiner.keep_seconds
        changes.list_folders(self._folders, ripe, self._complete)
        for error in changes.unreadable:
            self.complain(error)
        retry = NEVER
        if changes.listings:
            history = changes.history()
            if new_folders := [listing for listing in changes.listings if listing.is_new]:
                sort_out(new_folders, examiner, history, site, site.erased(self._user))
            work = _work(changes.listings, examiner)
            try:
                retry = yield from self._examine(work, examiner, history)
            finally:
                site.outbox.record(owner, changes.states({file.listing for file in work}))
        # Mail that is ripe already, and still waits, is in a file that cannot be opened.
        ripens = changes.first_read + examiner.keep_seconds if changes.first_read > ripe else NEVER
        yield Progress(due=min(retry, ripens))

    def _examine(
        self, work: deque[File], examiner: Examiner, history: History
    ) -> Generator[Progress, None, float]:
        """Leave in `work` only the files that are not ready, and return when to try them again."""
        share, retry = Share(), NEVER
        arrivals, total = sum(file.entry.step == Step.ARRIVED for file in work), len(work)
        for done in range(total):
            file = work[0]
            try:
                ready = examiner.examine(*file, history)
            except InputError as error:
                self.complain(error)
                file.listing.update(file.entry._replace(step=Step.SETTLED))
                ready = True
            except OSError as error:
                self.complain(error)
                ready = False
            work.popleft()
            if not ready:
                work.append(file)
                retry = min(retry, next_try(file.status))
            if (left := total - done - 1) and not share.take():
                urgent = max(arrivals - done - 1, 0)
                yield Progress(urgent, left - urgent)
                share = Share()
        return retry


def directories_to_watch(layout: Layout) -> list[str]:
    """Junk comes first, since every correction passes through it."""
    junk, inbox, other = (
        [path for folder in layout.folders if folder.role == role for path in folder.directories]
        for role in ("junk", "inbox", "other")
    )
    return junk + layout.branches[:1] + inbox + other + layout.branches[1:]


def _work(listings: list[Listing], examiner: Examiner) -> deque[File]:
    """The files to open: the arrivals first, and of each kind the newest."""
    arrivals: list[File] = []
    spam: list[File] = []
    ham: list[File] = []
    old_junk: list[File] = []
    for listing in listings:
        waiting = listing.at_step(Step.WAITING, Step.SUSPECT)
        ripe = [entry for entry in waiting if lesson_of(examiner.sighting(listing, entry))]
        arrivals += with_status(listing, listing.at_step(Step.ARRIVED))
        filed = spam if listing.folder.role == "junk" else ham
        filed += with_status(listing, listing.at_step(Step.FILED) + ripe)
        old_junk += with_status(listing, listing.at_step(Step.OLD_JUNK))
    # Hard links share a ctime. The one in Junk is then taken for the later.
    arrivals.sort(key=lambda file: (-file.status.st_ctime, file.listing.folder.role == "junk"))
    for files in (spam, ham, old_junk):
        files.sort(key=lambda file: -file.status.st_mtime)
    in_turn = [file for pair in zip_longest(spam, ham) for file in pair if file]
    return deque(arrivals + in_turn + old_junk)
