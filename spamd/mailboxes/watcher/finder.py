"""Keeps the list of places: the mailboxes, and the spam and ham folders of `train_dir`."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from spamd.engine.users import Directory
from spamd.labels import SITE, Label
from spamd.mailboxes.pattern import find_mailboxes
from spamd.mailboxes.watcher.first_look import quota
from spamd.mailboxes.watcher.mailbox import Mailbox
from spamd.mailboxes.watcher.place import Place, Progress, Visit
from spamd.mailboxes.watcher.site import Site
from spamd.mailboxes.watcher.tray import Tray


class Finder(Place):
    """Itself a place, whose directories are those where another place could appear."""

    def __init__(
        self, site: Site, directory: Directory, changed: Callable[[list[Place], list[Place]], None]
    ) -> None:
        """`changed` is given the places that have come, and those that have gone."""
        super().__init__("")
        self._site = site
        self._directory = directory
        self._changed = changed
        self.places: dict[tuple[str, str], Place] = {}  # by path and user
        self._found: dict[tuple[str, str], Place] = {}

    def survey(self) -> Sequence[str]:
        self._found = {}
        branches = [*self._find_trays(), *self._find_mailboxes()]
        self._sweep_over(branches)
        return branches

    def visit(self) -> Visit:
        before, self.places = self.places, self._found
        come = [place for key, place in self.places.items() if key not in before]
        self._changed(come, [place for key, place in before.items() if key not in self.places])
        yield Progress()

    def _find_mailboxes(self) -> list[str]:
        site = self._site
        if not site.settings.maildir:
            return []
        store = find_mailboxes(site.settings.maildir, self._directory)
        for error in store.unreadable:
            self.complain(error)
        site.quota = quota(site.settings, len(store.mailboxes))
        for key in store.mailboxes.items():
            self._found[key] = self.places.get(key) or Mailbox(site, *key)
        return [*store.branches, *(os.path.dirname(error.filename) for error in store.unreadable)]

    def _find_trays(self) -> list[str]:
        train_dir = self._site.settings.train_dir
        if not train_dir:
            return []
        branches = [str(train_dir)]
        try:
            for folder, user in train_folders(train_dir, self._directory):
                if user is None:
                    self.complain(f"{folder}: it is not named spam, ham or for one user's address")
                    continue
                branches += [folder] if user else []
                for label in Label:
                    if os.path.isdir(path := f"{folder}/{label}") and not os.path.islink(path):
                        tray = Tray(path, user, label, self._site)
                        self._found[path, user] = self.places.get((path, user), tray)
        except OSError as error:
            self.complain(error)
        return branches


def train_folders(train_dir: Path, directory: Directory) -> Iterator[tuple[str, str | None]]:
    """Each folder that may hold a spam and a ham folder, and its user if it has one."""
    yield str(train_dir), SITE
    with os.scandir(train_dir) as entries:
        for entry in entries:
            is_ours = entry.name in tuple(Label) or entry.name.startswith(".")
            if entry.is_dir(follow_symlinks=False) and not is_ours:
                yield entry.path, directory.resolve(entry.name)
