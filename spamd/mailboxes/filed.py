"""The mail that lies in a Maildir, for commands that read a whole mailbox."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spamd.labels import Label
from spamd.mailboxes.maildir import Folder, flags_of, message_files, read_layout
from spamd.mailboxes.roles import Roles
from spamd.settings import Settings

_LABELS = {"junk": Label.SPAM, "inbox": Label.HAM, "other": Label.HAM}


def filed_messages(settings: Settings, maildir: Path) -> list[tuple[Path, Label]]:
    """Junk as spam and kept mail as ham, in order of arrival."""
    return [
        (Path(path), _LABELS[folder.role])
        for _, path, folder in _by_arrival(settings, maildir)
        # Outside Junk, a file marked as deleted may be what a move to Junk left behind.
        if folder.role == "junk" or (folder.role in _LABELS and "T" not in flags_of(path))
    ]


def all_messages(settings: Settings, maildir: Path) -> Iterator[tuple[str, Path]]:
    """Each message's folder name and file, newest first."""
    for _, path, folder in reversed(_by_arrival(settings, maildir)):
        yield folder.name, Path(path)


def _by_arrival(settings: Settings, maildir: Path) -> list[tuple[float, str, Folder]]:
    layout = read_layout(str(maildir), Roles(settings.folders))
    if layout.unreadable:
        raise layout.unreadable[0]
    found = []
    for folder in layout.folders:
        for file in message_files(folder):
            with suppress(FileNotFoundError):  # the mailbox is in use
                found.append((file.stat().st_mtime, file.path, folder))
    return sorted(found)
