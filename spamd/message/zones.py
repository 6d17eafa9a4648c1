# cython: language_level=3, binding=False
"""The three bounded views of a message that the models read."""

from typing import NamedTuple

import cython

from spamd.message import budgets
from spamd.message.charsets import UNKNOWN
from spamd.message.content import Content, contents_of, plain_excerpt
from spamd.message.excerpts import excerpt, shared
from spamd.message.header_zone import header_zone, readable
from spamd.message.mime import Part, parts_of
from spamd.message.stamp import split_as_stamped


class Zones(NamedTuple):
    """Each is valid UTF-8, in lines that LF separates."""

    header: bytes  # a line for each field: b"lower-case-name:decoded, unfolded value"
    text: bytes  # the subject on the first line, then the visible text
    markup: bytes  # the type and name of each part, then links, then HTML start tags


def read_zones(message: bytes) -> Zones:
    """No bytes make it raise; only a deadline from `pauses.within` does."""
    message, header_end, _ = split_as_stamped(message)
    parts = parts_of(message)
    codec = first_codec(parts)  # the best guess for a header that names no charset
    contents = contents_of(parts, codec)
    return Zones(
        header_zone(message, header_end, codec),
        text_zone(readable(parts[0].subject, codec), contents),
        markup_zone(structure(parts, codec), contents),
    )


@cython.cfunc
def first_codec(parts: list[Part]) -> str:
    for part in parts:
        if part.codec:
            return part.codec
    return UNKNOWN


@cython.cfunc
def text_zone(subject: bytes, contents: list[Content]) -> bytes:
    subject = plain_excerpt(subject, budgets.FIELD, b" ")
    room = budgets.TEXT_ZONE - len(subject)
    texts = kept([text for text, _, _ in contents])
    texts = shared([plain_excerpt(text, room - 1, b"\n") for text in texts], room)
    return b"\n".join([subject] + [text for text in texts if text])


@cython.cfunc
def markup_zone(structure: bytes, contents: list[Content]) -> bytes:
    links = [link for _, part_links, _ in contents for link in part_links]
    all_tags = kept([tags for _, _, tags in contents if tags])
    sections = [structure, b"\n".join(dict.fromkeys(links)), *all_tags]
    return b"\n".join([section for section in shared(sections, budgets.MARKUP_ZONE) if section])


@cython.cfunc
def structure(parts: list[Part], codec: str) -> bytes:
    """A line for each kind of part: its type, its encoding, its name and its first bytes."""
    lines = [b" ".join([part.kind, part.encoding, part.name, part.signature]) for part in parts]
    distinct = list(dict.fromkeys(lines))
    del distinct[budgets.PARTS_NAMED : -budgets.PARTS_NAMED]
    return b"\n".join([description(line, codec) for line in distinct])


@cython.cfunc
def description(line: bytes, codec: str) -> bytes:
    return excerpt(readable(b" ".join(line.split()), codec), budgets.LINK, b" ")


@cython.cfunc
def kept(texts: list[bytes]) -> list[bytes]:
    """The distinct texts. Of too many, the first, the last and the longest."""
    if len(texts) > 1:
        texts = list(dict.fromkeys(filter(None, texts)))
    if len(texts) <= budgets.PARTS_KEPT:
        return texts
    third = budgets.PARTS_KEPT // 3
    longest = sorted(texts[third:-third], key=len, reverse=True)[:third]
    return texts[:third] + longest + texts[-third:]
