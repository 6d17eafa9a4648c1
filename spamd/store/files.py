"""Owner-only files and folders, replaced whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spamd.errors import StoreError, UnavailableError

Bytes = bytes | bytearray | memoryview


@contextmanager
def reporting(action: str) -> Iterator[None]:
    """Turn an `OSError` into one line that says what could not be done."""
    try:
        yield
    except OSError as error:
        kind = UnavailableError if isinstance(error, PermissionError) else StoreError
        raise kind(f"cannot {action}: {error.strerror or error}") from error


def make_folder(path: Path) -> None:
    path.mkdir(0o700, parents=True, exist_ok=True)


def create(path: Path) -> int:
    """Open a new, owner-only file for writing."""
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)


def replace(path: Path, parts: Iterable[Bytes], *, durable: bool = True) -> None:
    """Write aside, then rename. The caller holds the lock that keeps other writers away."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    try:
        with open(create(draft), "wb") as file:
            file.writelines(parts)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.rename(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def as_owner_of(folder: Path) -> Iterator[None]:
    """Let root write as the folder's owner, or the daemon could not read what root wrote."""
    owner = folder.stat() if os.geteuid() == 0 and folder.exists() else None
    if owner is None or owner.st_uid == 0:
        yield
        return
    group = os.getegid()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
