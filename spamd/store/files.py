"""Owner-only files and folders, replaced whole or not at all."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spamd.errors import StoreError, UnavailableError

Bytes = bytes | bytearray | memoryview

_PASSING_FAULTS = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.EDQUOT)


def failure(action: str, error: OSError) -> StoreError:
    """One line that says what could not be done."""
    kind = UnavailableError if error.errno in _PASSING_FAULTS else StoreError
    return kind(f"cannot {action}: {error.strerror or error}")


@contextmanager
def reporting(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failure(action, error) from error


def make_state_folder(path: Path) -> None:
    path.mkdir(0o700, parents=True, exist_ok=True)


def make_subfolder(path: Path) -> None:
    with suppress(FileExistsError):
        path.mkdir(0o700)
        _hand_over(path)


def create(path: Path, *, hand_over: bool = True) -> int:
    """Open a new, owner-only file for writing."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    if hand_over:
        _hand_over(path)
    return descriptor


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A name to write under, which takes the place of `path` if all goes well.

    The caller syncs the draft, and keeps other writers away.
    """
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        draft.rename(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def replace(path: Path, parts: Iterable[Bytes]) -> None:
    with draft_of(path) as draft, open(create(draft), "wb") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _hand_over(path: Path) -> None:
    """What root writes goes to the owner of its folder, or the daemon could not read it."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.lchown(path, folder.st_uid, folder.st_gid)
