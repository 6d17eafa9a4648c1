"""The header zone: the fields that describe a message, within a budget."""

from collections import deque
from functools import lru_cache

from spamd.message import budgets
from spamd.message.characters import tidy
from spamd.message.excerpts import excerpt, from_both_ends, shared
from spamd.message.field_roles import KEY_FIELDS, SIGNATURES, is_ignored
from spamd.message.header import Field, fields, is_plain, split_header, unfolded
from spamd.message.received import excerpt_with_address, is_local_hop
from spamd.message.values import decoded_value

SIGNER_TAGS = (b"a=", b"c=", b"d=", b"s=")

_is_ignored = lru_cache(maxsize=4096)(is_ignored)


def header_zone(message: bytes, codec: str) -> bytes:
    """`codec` is for raw bytes that are not UTF-8."""
    key_fields, other_fields = _chosen_fields(message)
    lines = {field[1]: _line(message, field, codec) for field in key_fields}
    room = budgets.HEADER_ZONE - sum(map(len, lines.values())) - len(lines)
    if room < 0:
        lines = _squeezed(lines)
    for field in from_both_ends(other_fields):
        if room > len(field[0]):
            line = _line(message, field, codec)
            if len(line) < room:
                lines[field[1]] = line
                room -= len(line) + 1
    return b"\n".join([lines[start] for start in sorted(lines)])


def readable(value: bytes, codec: str) -> bytes:
    """An unfolded value as one line of UTF-8."""
    if is_plain(value):
        return value
    decoded = decoded_value(excerpt(value, budgets.VALUE_DECODED, b" "), codec)
    return tidy(decoded).replace(b"\n", b" ")


def _chosen_fields(message: bytes) -> tuple[list[Field], list[Field]]:
    key_fields: list[Field] = []
    first: list[Field] = []
    last: deque[Field] = deque(maxlen=budgets.FIELDS_READ)
    wanted = KEY_FIELDS.copy()
    arrived = False
    for field in fields(message, 0, split_header(message)[0]):
        name = field[0]
        if not arrived and name == b"received":
            if is_local_hop(unfolded(message, field[2], field[3])):
                continue
            arrived = True
        if wanted.get(name):
            wanted[name] -= 1
            key_fields.append(field)
        elif not _is_ignored(name):
            (first if len(first) < budgets.FIELDS_READ else last).append(field)
    return key_fields, [*first, *last]


def _line(message: bytes, field: Field, codec: str) -> bytes:
    name, _, start, end = field
    value = readable(unfolded(message, start, end), codec)
    if name in SIGNATURES:
        tags = [tag.strip() for tag in value.split(b";", 20)]
        value = b" ".join([tag for tag in tags if tag.startswith(SIGNER_TAGS)])
    if len(value) > budgets.FIELD:
        if name == b"received":
            value = excerpt_with_address(value, budgets.FIELD)
        else:
            value = excerpt(value, budgets.FIELD, b" ")
    return name + b":" + value


def _squeezed(lines: dict[int, bytes]) -> dict[int, bytes]:
    """Shorten the values of all but the first Received field until the lines fit."""
    origin = [start for start, line in lines.items() if line.startswith(b"received:")][:1]
    rest = {start: line.partition(b":") for start, line in lines.items() if start not in origin}
    fixed = sum(len(lines[start]) + 1 for start in origin)
    fixed += sum(len(name) + 1 for name, _, _ in rest.values())
    values = shared([value for _, _, value in rest.values()], budgets.HEADER_ZONE - fixed, b" ")
    return lines | {
        start: rest[start][0] + b":" + value for start, value in zip(rest, values, strict=True)
    }
