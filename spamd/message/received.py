"""Reads a Received field for the address that the mail came from."""

import re

from spamd.message.excerpts import excerpt

ADDRESS = re.compile(
    rb"[\[( @](?:(\d{1,3}(?:\.\d{1,3}){3})|(?:IPv6:)?([\da-fA-F]{0,4}:[\da-fA-F]{0,4}:[\da-fA-F:.]*))"
    rb"(?:[\]) ]|$)"
)
LOOPBACK = (b"127.", b"::ffff:127.")


def is_local_hop(value: bytes) -> bool:
    """Whether the mail came over loopback, by LMTP, or from no address at all."""
    origin = _origin(value)
    if not origin or b" with lmtp" in value[len(origin) :].lower():
        return True
    # Each must be loopback, since the client chooses one of them: its HELO name.
    for ipv4, ipv6 in ADDRESS.findall(origin):
        if ipv6 != b"::1" and not (ipv4 or ipv6).startswith(LOOPBACK):
            return False
    return True


def excerpt_with_address(value: bytes, budget: int) -> bytes:
    """An excerpt that keeps the address, however long the names beside it."""
    if len(value) <= budget:
        return value
    ends = [address.end() for address in ADDRESS.finditer(_origin(value))]
    cut = ends[-1] if ends else 0
    head = excerpt(value[:cut], budget * 2 // 3, b" ")
    return head + excerpt(value[cut:], budget - len(head), b" ")


def _origin(value: bytes) -> bytes:
    if value[:5].lower() != b"from ":
        return b""
    by = value.find(b" by ", 5)
    return value if by < 0 else value[:by]
