"""Keeps a second daemon off a state folder."""

import fcntl
import os
import time
from pathlib import Path

from spamd.errors import StoreError

PATIENCE_SECONDS = 3.0


def lock_state(state_dir: Path) -> bool:
    """Whether we got the lock. It lasts until this process and its children have ended."""
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(state_dir / "daemon.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StoreError(f"cannot use state_dir {state_dir}: {error.strerror}") from None
    # The children of a daemon that was just killed take a moment to follow it.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        else:
            return True
    os.close(descriptor)
    return False
