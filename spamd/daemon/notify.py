"""Tells systemd how the service is doing, as sd_notify(3) describes."""

import os
import socket
from contextlib import suppress


def notify(*assignments: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # in the abstract namespace
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, suppress(OSError):
        manager.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, address)


def watchdog_seconds() -> float | None:
    """How long systemd waits for a sign of life, if it does."""
    microseconds = int(os.environ.get("WATCHDOG_USEC") or 0)
    return microseconds / 1e6 or None
