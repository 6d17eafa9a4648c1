"""The watcher's thread."""

import logging
import threading
import time
from collections import deque
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from spamd.engine.users import Directory
from spamd.errors import StoreError
from spamd.labels import Label
from spamd.mailboxes.roles import Roles
from spamd.mailboxes.watcher.agenda import Agenda
from spamd.mailboxes.watcher.finder import Finder
from spamd.mailboxes.watcher.notifier import Notifier
from spamd.mailboxes.watcher.outbox import Outbox, Teacher
from spamd.mailboxes.watcher.place import VISIT_SECONDS, Place, Progress, Visit
from spamd.mailboxes.watcher.site import Site
from spamd.mailboxes.watcher.sweep import Sweep
from spamd.settings import Settings
from spamd.store.database import open_database
from spamd.store.folders import FolderStates

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
STOP_SECONDS = 0.25  # how long a stop may go unnoticed
FEW_PLACES = 100  # so many at a time are visited without waiting their turn
MOST_VISITS = 8  # under way at once; each holds the listing of a mailbox in memory


class Watcher:
    def __init__(self, settings: Settings, directory: Directory, teacher: Teacher) -> None:
        self._settings = settings
        self._directory = directory
        self._teacher = teacher
        self._started = time.time()
        self._rounds: _Rounds | None = None
        if settings.train_dir:
            _create_train_dir(settings.train_dir)

    @property
    def backlog(self) -> int:
        """The messages that have been seen and not yet dealt with."""
        return self._rounds.backlog if self._rounds else 0

    def run(self, stop: threading.Event) -> None:
        """Block until `stop`. While the store is down or full, nothing is dropped."""
        if not (self._settings.maildir or self._settings.train_dir):
            stop.wait()
        trouble = ""
        with ExitStack() as stack:
            while not stop.is_set():
                try:
                    self._rounds = self._rounds or self._open(stack)
                    self._rounds.step()
                    trouble = ""
                except StoreError as error:
                    if trouble != (trouble := str(error)):
                        log.warning("lessons from folders have to wait: %s", error)
                    stop.wait(RETRY_SECONDS)

    def _open(self, stack: ExitStack) -> "_Rounds":
        database = stack.enter_context(closing(open_database(self._settings)))
        outbox = Outbox(self._teacher, FolderStates(database))
        roles = Roles(self._settings.folders)
        site = Site(self._settings, roles, self._teacher, database, outbox, self._started)
        return stack.enter_context(closing(_Rounds(site, self._directory)))


class _Rounds:
    """The watcher's work once the store is open. What people have just done always comes first."""

    def __init__(self, site: Site, directory: Directory) -> None:
        self._outbox = site.outbox
        self._agenda = Agenda()
        self._finder = Finder(site, directory, self._places_changed)
        self._unwatched: deque[Place] = deque()
        self._visits: dict[Place, Visit] = {}
        self._present: set[Place] = {self._finder}
        self._sweep = Sweep(lambda: self._present, self._agenda.prompt)
        self._notifier = Notifier(self._agenda.prompt, self._sweep.hurry)
        self._agenda.note(self._finder, Progress(due=0))

    @property
    def backlog(self) -> int:
        return self._agenda.backlog + len(self._outbox)

    def step(self) -> None:
        self._flush_if_due()
        deadline = time.monotonic() + VISIT_SECONDS
        while self._has_room(deadline) and (place := self._agenda.next_urgent()):
            self._visit(place)
        self._flush_if_due()
        deadline = time.monotonic() + VISIT_SECONDS
        if self._unwatched:
            while self._unwatched and time.monotonic() < deadline:
                self._survey(self._unwatched.popleft())
            return
        while self._has_room(deadline) and (place := self._agenda.next_idle()):
            self._visit(place)
        self._sweep.step()
        self._agenda.wait(min(self._outbox.due, self._sweep.due, time.monotonic() + STOP_SECONDS))

    def close(self) -> None:
        self._notifier.close()
        for place in list(self._visits):
            self._end_visit(place)
        with suppress(StoreError):  # the next start finds the same lessons again
            self._outbox.flush()

    def _has_room(self, deadline: float) -> bool:
        return time.monotonic() < deadline and not self._outbox.full

    def _flush_if_due(self) -> None:
        if time.monotonic() >= self._outbox.due:
            self._outbox.flush()

    def _survey(self, place: Place) -> bool:
        """True if a watch is new, in which case a directory may have come before it."""
        if place not in self._present:
            return False
        return self._notifier.watch(place, place.survey(), len(self._present))

    def _visit(self, place: Place) -> None:
        if prompted := self._agenda.take_prompt(place):
            self._end_visit(place)
        progress = Progress()
        try:
            if place not in self._visits and place in self._present:
                if (prompted or place.has_changed()) and self._survey(place):
                    self._agenda.prompt(place)
                self._visits[place] = place.visit()
            if place in self._visits:
                progress = next(self._visits[place], progress)
        except StoreError:
            self._agenda.prompt(place)
            raise
        except OSError as error:
            place.complain(error)
        if not (progress.urgent or progress.idle) or len(self._visits) > MOST_VISITS:
            self._end_visit(place)
        self._agenda.note(place, progress)

    def _end_visit(self, place: Place) -> None:
        if visit := self._visits.pop(place, None):
            visit.close()

    def _places_changed(self, come: list[Place], gone: list[Place]) -> None:
        self._present.difference_update(gone)
        self._present.update(come)
        for place in gone:
            self._notifier.watch(place, (), 0)
            self._end_visit(place)
            self._agenda.drop(place)
        for place in come:
            if len(come) <= FEW_PLACES:
                self._agenda.note(place, Progress(due=0))
            else:
                self._unwatched.append(place)
                self._agenda.defer(place)


def _create_train_dir(train_dir: Path) -> None:
    try:
        for folder in (train_dir, *(train_dir / label for label in Label)):
            folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        log.warning("cannot create %s: %s", error.filename, error.strerror)
