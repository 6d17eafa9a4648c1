"""The files that commands write. Those that quote mail are for their owner's eyes only."""

import os
import stat
from pathlib import Path

from spamd.errors import InputError
from spamd.message.fields import looks_like_mail

HEADER_BYTES = 64 * 1024


def check_output(path: Path) -> None:
    """Refuse a wrong path before any work is done, and without touching what is there."""
    if path == Path("-"):
        raise InputError("- is not a file; name a file to write")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: Permission denied")
    if path.is_file():
        with path.open("rb") as file:
            if looks_like_mail(file.read(HEADER_BYTES)):
                raise InputError(f"{path} holds mail, which would be lost; name another file")


def write_private(path: Path, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w", encoding="utf-8") as file:
        # An older file keeps its mode unless told otherwise. A device such as a terminal must.
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.fchmod(descriptor, 0o600)
        file.write(text)
