"""Looks through the mailboxes as the daemon would, opening a sample of their files."""

import os
from collections import Counter, defaultdict
from itertools import islice

from spamd.cli.checks.account import Account
from spamd.errors import InputError
from spamd.mailboxes.files import read_message
from spamd.mailboxes.maildir import Folder, message_files, read_layout
from spamd.mailboxes.roles import Roles
from spamd.mailboxes.watcher.mailbox import directories_to_watch
from spamd.settings import Settings
from spamd.settings.keys import Role

SAMPLE_FILES = 5000  # over all mailboxes, but at least one of each folder
DBOX_DIRECTORIES = ("/dbox-Mails", "/storage")


class Survey:
    def __init__(self, settings: Settings, account: Account, mailboxes: int) -> None:
        self._settings = settings
        self._account = account
        self._roles = Roles(settings.folders)
        self._sample = max(SAMPLE_FILES // (4 * max(mailboxes, 1)), 1)
        self.folders: Counter[tuple[Role, str]] = Counter()
        self.watches = 0
        self.closed: list[str] = []  # what the daemon's user cannot read
        self.read_only: list[str] = []
        self.dbox: list[str] = []
        self.encrypted: list[str] = []
        self.no_maildir: list[str] = []
        self.no_junk: list[str] = []
        self.skipped: defaultdict[str, list[str]] = defaultdict(list)  # files, by the reason

    def add(self, mailbox: str) -> None:
        layout = read_layout(mailbox, self._roles)
        if layout.unreadable or not self._account.can_read(mailbox):
            self.closed.append(layout.unreadable[0].filename if layout.unreadable else mailbox)
        elif not layout.folders:
            is_dbox = any(branch.endswith(DBOX_DIRECTORIES) for branch in layout.branches)
            (self.dbox if is_dbox else self.no_maildir).append(mailbox)
        elif not any(folder.role == "junk" for folder in layout.folders):
            self.no_junk.append(mailbox)
        if not self._account.can_write(mailbox):
            self.read_only.append(mailbox)
        self.folders.update((folder.role, folder.name) for folder in layout.folders)
        self.watches += len(directories_to_watch(layout))
        if self._account.can_read(mailbox):
            for folder in layout.folders:
                self._open_some(folder)

    def _open_some(self, folder: Folder) -> None:
        try:
            paths = [file.path for file in islice(message_files(folder), self._sample)]
        except OSError as error:
            self.closed.append(error.filename)
            return
        for path in (*folder.directories, *paths):
            if not self._account.can_read(path) and os.path.lexists(path):
                self.closed.append(path)
                return
        for path in paths:
            try:
                read_message(path, self._settings.limits.message_bytes, follow_symlinks=False)
            except InputError as error:
                reason = str(error).removeprefix(f"{path}: ")
                if reason.startswith("encrypted"):
                    self.encrypted.append(path)
                elif os.path.lexists(path):
                    self.skipped[reason].append(path)
