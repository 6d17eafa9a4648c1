"""Writes reports that quote mail, and so are for their owner's eyes only."""

import os
import stat
from pathlib import Path
from typing import TextIO


def open_private(path: Path) -> TextIO:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    # An older file keeps its mode unless told otherwise. A device such as /dev/stdout must keep it.
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.fchmod(descriptor, 0o600)
    return open(descriptor, "w", encoding="utf-8")
