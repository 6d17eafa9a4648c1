"""The folders and files of one Maildir. Nothing here writes, or follows a symbolic link."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from spamd.mailboxes.roles import Roles, folder_name
from spamd.settings.keys import Role

MAX_DEPTH = 12
MAX_DIRECTORIES = 20_000
MESSAGE_DIRECTORIES = ("new", "cur")  # mail moves from new to cur, so this order misses none
BEFORE_FLAGS = ":2,"
KEYWORDS_BYTES = 8192  # for the 26 keywords that a Maildir can hold

_JUNK_KEYWORD = re.compile(rb"^(1?[0-9]|2[0-5]) \$?junk$", re.IGNORECASE | re.MULTILINE)


class Folder(NamedTuple):
    path: str
    name: str
    role: Role
    archive: bool
    directories: tuple[str, ...]  # the paths of its new/ and cur/


class Layout(NamedTuple):
    folders: list[Folder]
    branches: list[str]  # every directory in which a folder, or its new/ or cur/, could appear
    unreadable: list[OSError]


def read_layout(mailbox: str, roles: Roles) -> Layout:
    """Find the folders, in the Maildir++ layout and in Dovecot's LAYOUT=fs alike."""
    layout = Layout([], [], [])
    pending = [(mailbox, 0)]
    while pending and len(layout.branches) + len(layout.folders) < MAX_DIRECTORIES:
        path, depth = pending.pop()
        layout.branches.append(path)
        try:
            with os.scandir(path) as entries:
                names = {entry.name for entry in entries if entry.is_dir(follow_symlinks=False)}
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            layout.unreadable.append(error)
            continue
        if directories := tuple(f"{path}/{n}" for n in MESSAGE_DIRECTORIES if n in names):
            name = folder_name(path[len(mailbox) :])
            layout.folders.append(Folder(path, name, *roles.purpose(name), directories))
        is_dotted = depth > 0 and os.path.basename(path).startswith(".")
        if is_dotted and len(directories) == len(MESSAGE_DIRECTORIES):
            layout.branches.pop()  # a whole Maildir++ folder, whose subfolders lie beside it
        elif depth < MAX_DEPTH:
            below = sorted(names - {"tmp", *MESSAGE_DIRECTORIES}, reverse=True)
            pending += ((f"{path}/{name}", depth + 1) for name in below)
    return layout


def message_files(folder: Folder) -> Iterator[os.DirEntry[str]]:
    for directory in folder.directories:
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False) and not is_bookkeeping(entry.name):
                    yield entry


def is_bookkeeping(file_name: str) -> bool:
    return file_name.startswith((".", "dovecot", "courierimap", "maildirfolder", "maildirsize"))


def unique_name(path: str) -> str:
    """The part of a file's name that stays when its flags change."""
    return path.rpartition("/")[2].partition(BEFORE_FLAGS)[0]


def flags_of(path: str) -> str:
    """S is seen, R answered, P forwarded, F flagged, T deleted and D a draft."""
    return path.rpartition("/")[2].partition(BEFORE_FLAGS)[2]


def junk_flags(folder: Folder) -> frozenset[str]:
    """The letters that Dovecot has given, in this folder, to the keywords `Junk` and `$Junk`."""
    try:
        descriptor = os.open(f"{folder.path}/dovecot-keywords", os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            keywords = os.read(descriptor, KEYWORDS_BYTES)
        finally:
            os.close(descriptor)
    except OSError:
        return frozenset()
    return frozenset(chr(ord("a") + int(index)) for index in _JUNK_KEYWORD.findall(keywords))
