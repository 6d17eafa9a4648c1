"""What one text part shows: its words, its links and its tags."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from spamd.message import budgets
from spamd.message.body import decoded_chunks
from spamd.message.characters import may_be_disguised, tidy
from spamd.message.charsets import WIDE, as_utf8
from spamd.message.excerpts import excerpt
from spamd.message.html_text import read_html
from spamd.message.mime import Part

LINK_REST = re.compile(rb"://[!#-&(*-;=?-~]+")
# In every charset of mail but the wide ones, a new character starts at each of these bytes.
FRESH_START = re.compile(rb"[\n\x1b ]")


class Content(NamedTuple):
    text: bytes
    links: list[bytes]
    tags: bytes


def source_of(message: bytes, part: Part) -> bytes:
    """The body with its transfer encoding undone; of a huge one, both ends."""
    chunks = decoded_chunks(message, part.start, part.end, part.encoding)
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) > 2 * budgets.PART_READ:
            return _both_ends(head, chunks, part.codec in WIDE)
    return head


def _both_ends(head: bytes, rest: Iterator[bytes], wide: bool) -> bytes:
    last = deque([head[budgets.PART_READ :]])
    size = len(last[0])
    skipped = budgets.PART_READ
    for chunk in rest:
        last.append(chunk)
        size += len(chunk)
        while size - len(last[0]) >= budgets.PART_READ:
            size -= len(last[0])
            skipped += len(last.popleft())
    tail = b"".join(last)
    start = len(tail) - budgets.PART_READ
    if wide:
        return head[: budgets.PART_READ // 4 * 4] + tail[start - (skipped + start) % -4 :]
    head_end = FRESH_START.search(head, budgets.PART_READ)
    tail_start = FRESH_START.search(tail, start)
    head = head[: head_end.start() if head_end else budgets.PART_READ]
    # With no such byte, the last bytes may start within a character, and spoil the rest.
    return head + tail[tail_start.start() if tail_start else start :]


def content_of(source: bytes, part: Part) -> Content:
    text = as_utf8(source, part.codec)
    if part.kind != b"text/html":
        text = tidy(text)
        return Content(plain_excerpt(text, budgets.TEXT_ZONE), _links_in(text), b"")
    text, links, tags = read_html(text)
    text = tidy(text)
    tags = tidy(excerpt(tags, budgets.MARKUP_ZONE))
    links = [tidy(link).replace(b"\n", b"").replace(b"&amp;", b"&") for link in _ends(links)]
    return Content(plain_excerpt(text, budgets.TEXT_ZONE), links + _links_in(text), tags)


def plain_excerpt(text: bytes, budget: int, gap: bytes = b"\n") -> bytes:
    """An excerpt of tidy text, with look-alike letters folded."""
    if may_be_disguised(text):
        from spamd.message.lookalikes import undisguised  # most mail never needs it

        text = tidy(undisguised(excerpt(text, 3 * budget, gap)))
    return excerpt(text, budget, gap)


def _links_in(text: bytes) -> list[bytes]:
    links = []
    at = text.find(b"://")
    if at < 0:
        return []
    for rest in LINK_REST.finditer(text, at):
        before = text[max(rest.start() - 5, 0) : rest.start()]
        scheme = before if before[:1] in b"hH" else before[-4:]
        if not scheme.isalpha():
            scheme = scheme[1:] if scheme[1:].isalpha() else b""
        links.append(scheme + rest[0].rstrip(b".,;:!?]"))
    return _ends(links)


def _ends(links: list[bytes]) -> list[bytes]:
    links = list(dict.fromkeys(links))
    del links[budgets.LINKS_READ : -budgets.LINKS_READ]
    return links
