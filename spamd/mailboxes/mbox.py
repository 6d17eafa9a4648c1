"""Splits a stream into messages, holding no more than one at a time."""

import io
import re
from collections.abc import Iterator
from itertools import chain

from spamd.message.envelope import BOM, ENVELOPE, without_envelope

# Not all writers quote "From " in a body, so a separator must look the part.
SEPARATOR = re.compile(
    rb"""\nFrom\ (?:
        (?=[^\n]{0,400}\ \d\d?:\d\d) (?=[^\n]{0,400}\ \d{4}) [^\n]{0,500}  # a time and a year
        | (?=\S{0,200}@) \S{1,400} \ ?\r?                                  # or only an address
    )\n
    (?=[!-9;-~]{1,100}:|>From\ )                                          # then a field""",
    re.VERBOSE,
)
LOOKAHEAD = 1024  # more than a separator spans
QUOTED_FROM = re.compile(rb"\n>(?=>*From )")


def head_of(chunks: Iterator[bytes]) -> bytes:
    """Take enough chunks to tell what the stream holds."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= LOOKAHEAD:
            break
    return head


def joined(chunks: Iterator[bytes], limit: int) -> bytes | None:
    """The one message in a stream; None as soon as it is over the limit."""
    message = io.BytesIO()
    message.write(without_envelope(head_of(chunks)))
    while message.tell() <= limit:
        chunk = next(chunks, None)
        if chunk is None:
            return message.getvalue()
        message.write(chunk)
    return None


def split(chunks: Iterator[bytes], limit: int) -> Iterator[tuple[bytes | None, bool]]:
    """Each message (None if it is over the limit), and whether more follow.

    A stream is an mbox if it starts with a `From ` line. Any other is one message.
    """
    head = head_of(chunks).removeprefix(BOM)
    if not ENVELOPE.match(head):
        yield joined(chain([head], chunks), limit), False
        return
    message = io.BytesIO()
    for piece in _pieces(without_envelope(head), chunks):
        if piece is None:
            yield _finished(message, limit), True
            message = io.BytesIO()
        elif message.tell() <= limit + len(b"\r\n"):
            message.write(piece)
    yield _finished(message, limit), False


def _pieces(held: bytes, chunks: Iterator[bytes]) -> Iterator[bytes | None]:
    """The bytes between separators, and None for each separator."""
    for chunk in chain([b""], chunks):
        held += chunk
        at = 0
        for separator in SEPARATOR.finditer(held):
            yield held[at : separator.start() + 1]
            yield None
            at = separator.end()
        safe = max(at, len(held) - LOOKAHEAD)
        yield held[at:safe]
        held = held[safe:]
    yield held


def _finished(message: io.BytesIO, limit: int) -> bytes | None:
    data = message.getvalue()
    # The empty line before the next separator is the mbox's own.
    if data.endswith((b"\n\n", b"\n\r\n")):
        data = data[:-1].removesuffix(b"\r")
    return QUOTED_FROM.sub(b"\n", data) if len(data) <= limit else None
