# cython: language_level=3, binding=False
"""What the parts of a message show: their words, their links and their tags."""

import cython

from spamd.message import budgets
from spamd.message.characters import may_be_disguised, tidy
from spamd.message.charsets import as_utf8
from spamd.message.excerpts import excerpt, from_both_ends
from spamd.message.header_zone import readable
from spamd.message.html_text import read_html
from spamd.message.links import first_and_last, links_in
from spamd.message.mime import Part

DISGUISED = 3  # times its plain size, with look-alikes or a mark on each letter
HTML = (b"text/html", b"text/x-amp-html", b"text/watch-html")

Content = tuple[bytes, list[bytes], bytes]
"""The text, the links and the tags of one part."""


def contents_of(parts: list[Part], codec: str) -> list[Content]:
    """What the parts show, in order. They are read from both ends, until the budget is spent."""
    contents: dict[int, Content] = {}
    room: cython.Py_ssize_t = budgets.TEXT_READ
    numbered = list(enumerate(parts))
    for index, part in from_both_ends(numbered):
        subject = part.subject if index else b""  # of a forwarded message
        source = part.source() if part.is_text else b""
        if subject or source:
            text, links, tags = content_of(as_utf8(source, part.codec), part.kind)
            if subject:
                text = (readable(subject, codec) + b"\n" + text).strip()
            contents[index] = text, links, tags
        room -= len(subject) + len(source)
        if room <= 0:
            break
    return [contents[index] for index in sorted(contents)]


@cython.cfunc
def content_of(source: bytes, kind: bytes) -> Content:
    links: list[bytes] = []
    tags = b""
    if kind in HTML:
        source, links, tags = read_html(source)
        tags = tidy(excerpt(tags, budgets.MARKUP_ZONE))
    elif kind == b"text/calendar":  # RFC 5545 folds lines within words and links
        source = source.replace(b"\r", b"").replace(b"\n ", b"").replace(b"\\n", b"\n")
    text = tidy(source)
    links += links_in(text)
    return excerpt(text, DISGUISED * budgets.TEXT_ZONE), links and first_and_last(links), tags


def plain_excerpt(text: bytes, budget: int, gap: bytes) -> bytes:
    """An excerpt of tidy text, with look-alike letters folded."""
    if not may_be_disguised(text):
        return excerpt(text, budget, gap)
    from spamd.message.lookalikes import undisguised  # most mail never needs it

    return excerpt(tidy(undisguised(excerpt(text, DISGUISED * budget, gap))), budget, gap)
