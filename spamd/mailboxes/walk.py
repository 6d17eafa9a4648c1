"""Lists the files in a folder that may hold mail."""

import os
from collections.abc import Callable, Iterator

from spamd.errors import InputError

MAILDIR_FOLDERS = ("cur", "new")
NOT_MAIL_IN_A_MAILDIR = ("tmp", "sieve", "subscriptions", "maildirfolder", "maildirsize")
INDEX_PREFIXES = (".", "dovecot.", "dovecot-", "courierimap", "courierpop")
INDEX_SUFFIXES = (".msf",)  # Thunderbird's

LeftOut = Callable[[str], bool] | None
"""Judges the name of each subfolder of a Maildir."""


def files_under(folder: str, left_out: LeftOut = None) -> Iterator[tuple[str, InputError | None]]:
    """Each regular file, in order of name, and each folder that cannot be read, with the reason.

    Links to folders are not followed, so there is no loop.
    """
    waiting = [(folder, True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            yield path, None
            continue
        try:
            waiting += sorted(_entries(path, left_out), reverse=True)
        except OSError as error:
            yield path, InputError(f"{path}: {error.strerror}")


def _entries(folder: str, left_out: LeftOut) -> list[tuple[str, bool]]:
    with os.scandir(folder) as scan:
        entries = list(scan)
    if any(entry.name in MAILDIR_FOLDERS and os.path.isdir(entry) for entry in entries):
        entries = [entry for entry in entries if entry.name not in NOT_MAIL_IN_A_MAILDIR]
        if left_out:
            entries = [entry for entry in entries if not (entry.is_dir() and left_out(entry.name))]
    return [
        (entry.path, is_folder)
        for entry in entries
        if (is_folder := entry.is_dir(follow_symlinks=False)) or _may_be_mail(entry)
    ]


def _may_be_mail(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(INDEX_PREFIXES) or entry.name.endswith(INDEX_SUFFIXES):
        return False
    # `isfile` does not raise on a loop of links.
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
