"""Writes mail into Maildirs, so that it is on the disk before the sender hears 250."""

import errno
import os
import secrets
import socket
import stat
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from spamd.engine.users import Directory
from spamd.mailboxes.maildir import read_layout
from spamd.mailboxes.roles import Roles
from spamd.settings import Settings

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY


def has_mailbox(settings: Settings, directory: Directory, address: str) -> bool:
    """Raises OSError if the store cannot be searched, which is no reason to refuse for good."""
    mailbox = _mailbox_of(directory, address)
    if mailbox is None:
        return False
    with suppress(FileNotFoundError, NotADirectoryError):
        return settings.standalone or stat.S_ISDIR(mailbox.stat().st_mode)
    return False


def deliver(
    settings: Settings,
    directory: Directory,
    parts: Sequence[bytes | memoryview],
    addresses: Sequence[str],
    junk: bool,
) -> None:
    """Give each mailbox one copy. On OSError none has it, so the sender's retry doubles nothing."""
    with ExitStack() as undo:
        written = []
        for mailbox in _distinct_mailboxes(directory, addresses):
            if settings.standalone and not (mailbox / ".Junk/cur").is_dir():
                _create_mailbox(mailbox)
            folder = _junk_folder(settings, mailbox) if junk else _inbox(mailbox)
            _make_folder(folder)
            name = _unique_name()
            undo.callback(_remove, folder, name)
            _write(folder, name, parts)
            written.append((folder, name))
        for folder, name in written:
            _publish(folder, name)
        undo.pop_all()


def _mailbox_of(directory: Directory, address: str) -> Path | None:
    user = directory.resolve(address)
    return directory.mailbox(user) if user else None


def _distinct_mailboxes(directory: Directory, addresses: Sequence[str]) -> list[Path]:
    mailboxes: dict[Path, None] = {}
    for address in addresses:
        if (mailbox := _mailbox_of(directory, address)) is None:
            raise FileNotFoundError(errno.ENOENT, "no mailbox", address)
        mailboxes[mailbox] = None
    return list(mailboxes)


def _create_mailbox(mailbox: Path) -> None:
    for parent in reversed(mailbox.parents):
        _make_directory(parent)
    _make_folder(mailbox)
    _make_folder(mailbox / ".Junk")


def _inbox(mailbox: Path) -> Path:
    if not (mailbox / "cur").is_dir():
        for below in (mailbox / "Maildir", mailbox / "INBOX"):
            if (below / "cur").is_dir() and not below.is_symlink():
                return below
    return mailbox


def _junk_folder(settings: Settings, mailbox: Path) -> Path:
    folders = read_layout(str(mailbox), Roles(settings.folders)).folders
    if existing := [folder for folder in folders if folder.role == "junk"]:
        return Path(min(existing, key=lambda f: (f.name.count("/"), f.name != "Junk", f.name)).path)
    first_levels = {folder.path[len(str(mailbox)) + 1 :].partition("/")[0] for folder in folders}
    is_fs_layout = any(not level.startswith(".") for level in first_levels - {"", "Maildir"})
    return mailbox / "Junk" if is_fs_layout else _inbox(mailbox) / ".Junk"


def _make_folder(folder: Path) -> None:
    for path in (folder, folder / "tmp", folder / "new", folder / "cur"):
        _make_directory(path)


def _make_directory(path: Path) -> None:
    if path.is_dir():
        return
    with ExitStack() as stack, suppress(FileExistsError):
        parent = _opened(stack, path.parent, _DIRECTORY)
        os.mkdir(path.name, 0o700, dir_fd=parent)
        _give_to_owner_of(parent, _opened(stack, path, _DIRECTORY | os.O_NOFOLLOW))
        os.fsync(parent)


def _unique_name() -> str:
    host = socket.gethostname().replace("/", r"\057").replace(":", r"\072")
    seconds, microseconds = divmod(time.time_ns() // 1000, 10**6)
    return f"{seconds}.M{microseconds:06}P{os.getpid()}R{secrets.token_hex(6)}.{host}"


def _write(folder: Path, name: str, parts: Sequence[bytes | memoryview]) -> None:
    with ExitStack() as stack:
        tmp = _opened(stack, folder / "tmp", _DIRECTORY | os.O_NOFOLLOW)
        descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=tmp)
        file = stack.enter_context(open(descriptor, "wb"))
        _give_to_owner_of(tmp, descriptor)
        file.writelines(parts)
        file.flush()
        os.fsync(descriptor)


def _publish(folder: Path, name: str) -> None:
    with ExitStack() as stack:
        new = _opened(stack, folder / "new", _DIRECTORY | os.O_NOFOLLOW)
        os.rename(folder / "tmp" / name, name, dst_dir_fd=new)
        os.fsync(new)


def _remove(folder: Path, name: str) -> None:
    for directory in ("tmp", "new"):
        with suppress(OSError):
            os.unlink(folder / directory / name)


def _opened(stack: ExitStack, path: Path, flags: int) -> int:
    descriptor = os.open(path, flags)
    stack.callback(os.close, descriptor)
    return descriptor


def _give_to_owner_of(directory: int, created: int) -> None:
    """What root creates with a private mode would be closed to the IMAP server."""
    if os.geteuid() == 0:
        status = os.fstat(directory)
        os.fchown(created, status.st_uid, status.st_gid)
