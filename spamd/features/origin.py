"""Where a message comes from: its list or sender, and the network that handed it to us."""

import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from zlib import crc32

from spamd.message.received import sending_address

_LIST_FIELDS = (b"list-id", b"mailing-list", b"x-mailing-list", b"list-post", b"x-beenthere")
_NAME = re.compile(rb"<([^<>\s]+)>[^<]*$|([^\s<>;,]+@[^\s<>;,]+)(?![^<]*<)")
_INTERNAL = [
    ip_network(network)
    for network in (
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "127.0.0.0/8",
        "fc00::/7",
        "::1",
    )
]


class Origin(NamedTuple):
    name: bytes  # such as b"list-id:users.example.org" or b"from:ana@example.org"
    span: tuple[int, int]  # of its field, in the header zone

    @property
    def key(self) -> int:
        return crc32(self.name)

    @property
    def is_list(self) -> bool:
        return not self.name.startswith(b"from:")


def origin_of(header: bytes) -> Origin | None:
    """What the message claims. Anyone can claim the same."""
    lines = b"\n" + header + b"\n"
    for field in (*_LIST_FIELDS, b"from"):
        start = lines.find(b"\n" + field + b":")
        if start >= 0:
            end = lines.index(b"\n", start + 1) - 1
            value = header[start + len(field) + 1 : end]
            found = _NAME.search(value)
            name = (found[1] or found[2]) if found else value
            if name:
                return Origin(field + b":" + name.lower(), (start, end))
    return None


def networks_of(header: bytes) -> Iterator[bytes]:
    """The public networks that the message came through, nearest first.

    Our own server recorded the first, so no sender can choose it. Each is wide, since a large
    sender has many machines.
    """
    for line in header.split(b"\n"):
        if line.startswith(b"received:"):
            try:
                address = ip_address(sending_address(line.removeprefix(b"received:")))
            except ValueError:
                continue
            address = getattr(address, "ipv4_mapped", None) or address
            if not any(address in network for network in _INTERNAL):
                yield address.packed[: 2 if address.version == 4 else 4]
