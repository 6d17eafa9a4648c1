"""Reaches Unix sockets whose paths are too long for a socket address."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

MAX_ADDRESS_BYTES = 107


@contextmanager
def short_path(path: str | os.PathLike[str]) -> Iterator[str]:
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield os.fspath(path)
        return
    folder, name = os.path.split(path)
    descriptor = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/{name}"
    finally:
        os.close(descriptor)
