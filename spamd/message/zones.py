"""The three bounded views of a message that the models read."""

from typing import NamedTuple

from spamd.message import budgets
from spamd.message.content import Content, content_of, plain_excerpt, source_of
from spamd.message.excerpts import excerpt, from_both_ends, shared
from spamd.message.header_zone import header_zone, readable
from spamd.message.mime import MESSAGES, Part, parts_of
from spamd.message.stamp import without_stray_own_fields

SIGNATURE_BYTES = 16  # of base64, which tell a file's format whatever its name


class Zones(NamedTuple):
    """Each is valid UTF-8, in lines that LF separates."""

    header: bytes  # a line for each field: b"lower-case-name:decoded, unfolded value"
    text: bytes  # the subject on the first line, then the visible text
    markup: bytes  # the type and name of each part, then links, then HTML start tags


def read_zones(message: bytes) -> Zones:
    """Never raises, whatever the bytes."""
    message = without_stray_own_fields(message)
    parts = parts_of(message)
    codec = next((part.codec for part in parts if part.codec), "")
    contents = _contents(message, parts, codec)
    return Zones(
        header_zone(message, codec),
        _text_zone(_subject(parts[0], codec), contents),
        _markup_zone([_description(message, part, codec) for part in _few(parts)], contents),
    )


def _contents(message: bytes, parts: list[Part], codec: str) -> list[Content]:
    """What the parts show, in order. They are read from both ends, until the budget is spent."""
    contents = {}
    room = budgets.TEXT_READ
    for index in from_both_ends(range(len(parts))):
        part = parts[index]
        if index and part.subject:
            contents[index, 0] = Content(_subject(part, codec), [], b"")
            room -= len(part.subject)
        if part.kind.startswith(b"text/") or (part.kind in MESSAGES and part.encoding):
            source = source_of(message, part)
            contents[index, 1] = content_of(source, part)
            room -= len(source)
        if room <= 0:
            break
    return [contents[place] for place in sorted(contents)]


def _subject(part: Part, codec: str) -> bytes:
    return plain_excerpt(readable(part.subject, codec), budgets.FIELD, b" ")


def _text_zone(subject: bytes, contents: list[Content]) -> bytes:
    texts = _kept([content.text for content in contents])
    return b"\n".join([subject, *filter(None, shared(texts, budgets.TEXT_ZONE - len(subject)))])


def _markup_zone(descriptions: list[bytes], contents: list[Content]) -> bytes:
    links = dict.fromkeys(
        [
            excerpt(link, budgets.LINK, b" ")
            for content in contents
            for link in content.links
            if link
        ]
    )
    tags = _kept([content.tags for content in contents])
    sections = [b"\n".join(dict.fromkeys(descriptions)), b"\n".join(links), *tags]
    return b"\n".join(filter(None, shared(sections, budgets.MARKUP_ZONE)))


def _description(message: bytes, part: Part, codec: str) -> bytes:
    words = [readable(part.kind, codec), part.encoding]
    if part.name:
        words.append(excerpt(readable(part.name, codec), budgets.LINK, b" "))
    if part.encoding == b"base64" and not part.kind.startswith(b"text/"):
        signature = message[part.start : min(part.start + SIGNATURE_BYTES, part.end)]
        if len(signature) == SIGNATURE_BYTES and signature.translate(None, b"+/").isalnum():
            words.append(signature)
    return b" ".join(filter(None, words))


def _few(parts: list[Part]) -> list[Part]:
    most = 2 * budgets.PARTS_KEPT
    return parts if len(parts) <= 2 * most else parts[:most] + parts[-most:]


def _kept(texts: list[bytes]) -> list[bytes]:
    """The distinct texts. Of too many, the first, the last and the longest."""
    texts = list(dict.fromkeys(filter(None, texts)))
    if len(texts) <= budgets.PARTS_KEPT:
        return texts
    third = budgets.PARTS_KEPT // 3
    longest = sorted(texts[third:-third], key=len, reverse=True)[:third]
    return texts[:third] + longest + texts[-third:]
