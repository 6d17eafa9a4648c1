"""The mail of a benchmark, and a state folder that has learned the start of it."""

import random
import re
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from spamd.errors import InputError
from spamd.labels import Label
from spamd.mailboxes.files import read_message
from spamd.reports.corpus import read_index
from spamd.settings import Limits
from tests.support.programs import spamd, write_config

LESSONS = 3000


class Corpus:
    """Copies the mail, since a corpus's own folders may hold more than its index lists."""

    def __init__(self, source, folder, messages, scale):
        self._folder, self._messages, self._scale = folder, messages, scale
        folder.chmod(0o711)  # rspamd gives up root
        self.everything = self.new_folder()
        self.lesson_folders = {label: self.new_folder() for label in Label}
        self.files, self.lessons = [], []
        for number, (path, label) in enumerate(read_index(source / "index")):
            try:
                read_message(path, Limits.message_bytes)
            except InputError as error:
                print(f"left out: {error}")
                continue
            self.files.append(copy := Path(shutil.copyfile(path, self.everything / f"{number:07}")))
            if len(self.lessons) < LESSONS:
                (self.lesson_folders[label] / copy.name).hardlink_to(copy)
                self.lessons.append((copy, label))
        if {label for _, label in self.lessons} != set(Label):
            raise InputError(f"{source} needs spam and ham in its first {LESSONS} messages")

    def __str__(self):
        size = sum(path.stat().st_size for path in self.files) / len(self.files)
        return f"{len(self.files):,} messages of {size / 1000:.1f} KB on average"

    def scaled(self, count):
        return max(1, round(count * self._scale))

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self._folder))

    @cached_property
    def traffic(self):
        """The messages that daemons are sent: a fixed sample of the whole corpus."""
        count = min(self._messages, len(self.files))
        return [on_the_wire(path) for path in random.Random(0).sample(self.files, count)]

    def teach(self, folder):
        config = write_config(folder)
        for label, lessons in self.lesson_folders.items():
            spamd("learn", f"--{label}", lessons, config=config)

    def taught_folder(self):
        """A new folder with a config, and a `state` that has had the lessons.

        It is no copy: Linux maps a table that spamd wrote in huge pages, and a copy in small ones.
        """
        self.teach(folder := self.new_folder())
        return folder


def on_the_wire(path):
    message = read_message(path, Limits.message_bytes).removesuffix(b"\n") + b"\n"
    return re.sub(rb"\r?\n", b"\r\n", message)
