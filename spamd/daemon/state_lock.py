"""Keeps a second daemon off a state folder."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from spamd.store import files

PATIENCE_SECONDS = 3.0


def lock_state(state_dir: Path) -> bool:
    """Whether we got the lock. It lasts until this process and its children have ended."""
    path = state_dir / "daemon.lock"
    with files.reporting(f"use state_dir {state_dir}"):
        files.make_state_folder(state_dir)
        with suppress(FileExistsError):
            os.close(files.create(path))
        descriptor = os.open(path, os.O_RDWR)
    # The children of a daemon that was just killed take a moment to follow it.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.01)
    os.close(descriptor)
    return False
