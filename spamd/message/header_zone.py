# cython: language_level=3, binding=False
"""The header zone: the fields that describe a message, within a budget."""

import cython
from cython import Py_ssize_t

from spamd.message import budgets
from spamd.message.characters import tidy
from spamd.message.excerpts import excerpt, from_both_ends, shared
from spamd.message.field_roles import KEY_FIELDS, SIGNATURES, is_ignored
from spamd.message.header import first_values, is_plain, unfolded_lines
from spamd.message.received import excerpt_with_address, is_local_hop
from spamd.message.values import decoded_value

RECEIVED = b"received:"
SIGNER_TAGS = (b"a=", b"c=", b"d=", b"s=")


def header_zone(message: bytes, header_end: int, codec: str) -> bytes:
    """`codec` is for raw bytes that are not UTF-8."""
    field_budget: Py_ssize_t = budgets.FIELD
    lines = chosen_lines(message, header_end)
    all_plain: cython.bint = is_plain(b" ".join(lines))  # as nearly always, and quicker to ask once
    line: bytes
    for index, line in enumerate(lines):
        if len(line) > field_budget or not (all_plain or is_plain(line)):
            lines[index] = shortened(line, codec)
    zone = b"\n".join(lines)
    return zone if len(zone) < budgets.HEADER_ZONE else b"\n".join(fitted(lines))


def readable(value: bytes, codec: str) -> bytes:
    """An unfolded value as one line of UTF-8."""
    return value if is_plain(value) else tidy(decoded_value(value, codec)).replace(b"\n", b" ")


@cython.cfunc
def chosen_lines(message: bytes, header_end: int) -> list[bytes]:
    """The key fields wherever they lie, and of the others the first and the last."""
    lines: list[bytes] = []
    enough: Py_ssize_t = budgets.FIELDS_READ
    longest: Py_ssize_t = budgets.VALUE_DECODED
    last: list[bytes] = []
    wanted: dict[bytes, int] = {}
    left: Py_ssize_t = budgets.FIELDS_SCANNED
    arrived: cython.bint = False
    name: bytes
    line: bytes
    for name, line in unfolded_lines(message, header_end, is_ignored):
        if not arrived and name == b"received":
            if is_local_hop(line[len(RECEIVED) :]):
                continue
            arrived = True
        if name in SIGNATURES:
            line = name + b":" + signer(line[len(name) + 1 :])
        if len(line) > longest:
            line = name + b":" + excerpt(line[len(name) + 1 :], longest, b" ")
        if len(lines) < enough:
            lines.append(line)
            if len(lines) == enough:
                wanted = key_fields_not_in(lines)
        elif wanted.get(name):
            wanted[name] -= 1
            lines.append(line)
        else:
            last.append(line)
            del last[:-enough]
        left -= 1
        if left == 0:
            return lines + missing_key_lines(message, header_end, wanted)
    return lines + last


@cython.cfunc
def key_fields_not_in(lines: list[bytes]) -> dict[bytes, int]:
    names = [line.partition(b":")[0] for line in lines]
    return {name: max(most - names.count(name), 0) for name, most in KEY_FIELDS.items()}


@cython.cfunc
def missing_key_lines(message: bytes, header_end: int, wanted: dict[bytes, int]) -> list[bytes]:
    missing = tuple([name for name in wanted if wanted[name] == KEY_FIELDS[name]])
    values = first_values(message, 0, header_end, missing)
    return [name + b":" + excerpt(values[name], budgets.VALUE_DECODED, b" ") for name in values]


@cython.cfunc
def signer(signature: bytes) -> bytes:
    """The tags that say who signed and how."""
    tags = [tag.strip() for tag in signature.split(b";", 20)]
    return b" ".join([tag for tag in tags if tag[:2] in SIGNER_TAGS])


@cython.cfunc
def shortened(line: bytes, codec: str) -> bytes:
    name, _, value = line.partition(b":")
    value = readable(value, codec)
    if name == b"received" and len(value) > budgets.FIELD:
        return RECEIVED + excerpt_with_address(value, budgets.FIELD)
    return name + b":" + excerpt(value, budgets.FIELD, b" ")


@cython.cfunc
def fitted(lines: list[bytes]) -> list[bytes]:
    """The key fields, and as many others from both ends as there is room for, in their order."""
    wanted: dict[bytes, int] = KEY_FIELDS.copy()
    keys: list[bytes] = []
    others: list[int] = []
    room: Py_ssize_t = budgets.HEADER_ZONE
    for index, line in enumerate(lines):
        name = line[: line.index(b":")]
        if wanted.get(name):
            wanted[name] -= 1
            keys.append(line)
            room -= len(line) + 1
        else:
            others.append(index)
    if room < 0:
        return squeezed(keys)
    for index in from_both_ends(others):
        if len(lines[index]) < room:
            room -= len(lines[index]) + 1
        else:
            lines[index] = b""
    return [line for line in lines if line]


@cython.cfunc
def squeezed(lines: list[bytes]) -> list[bytes]:
    """Shorten the values of all but the first Received field until the lines fit."""
    names = [line[: line.index(b":") + 1] for line in lines]
    if RECEIVED in names:
        first = names.index(RECEIVED)
        names[first] = lines[first]
    values = [line[len(name) :] for name, line in zip(names, lines, strict=True)]
    values = shared(values, budgets.HEADER_ZONE - sum(map(len, names)) - 1, b" ")
    return [name + value for name, value in zip(names, values, strict=True)]
