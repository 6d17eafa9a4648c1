"""Maildirs, handled as mail programs handle them."""

import os
import time
from itertools import count

DAY = 86_400

_numbers = count()


class Maildir:
    """A folder is named by its path in the mailbox, as in ".Junk". The Inbox is ""."""

    def __init__(self, path, *folders):
        self.path = path
        for folder in ("", *folders):
            self.create(folder)

    def create(self, folder):
        for directory in ("tmp", "new", "cur"):
            (self.path / folder / directory).mkdir(parents=True, exist_ok=True)

    def put(self, folder, message, flags=None, age=1):
        """Deliver by way of tmp/: into new/, or into cur/ if there are `flags`, even ""."""
        self.create(folder)
        draft = self.path / folder / "tmp" / f"1700000000.M{next(_numbers)}P1.host"
        draft.write_bytes(message)
        os.utime(draft, (time.time() - age,) * 2)
        return draft.rename(self.place(draft, folder, flags))

    def move(self, file, folder, flags=""):
        self.create(folder)
        return file.rename(self.place(file, folder, flags))

    def link(self, file, folder, flags=""):
        self.create(folder)
        (copy := self.place(file, folder, flags)).hardlink_to(file)
        return copy

    def flag(self, file, flags):
        return self.move(file, file.parent.parent, flags)

    def place(self, file, folder, flags):
        name = file.name.partition(":")[0]
        return self.path / folder / (f"new/{name}" if flags is None else f"cur/{name}:2,{flags}")
