"""The identity of a message, which is the same as it was received and as it is stored."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import chain

from spamd.message.body import plain_chunks, plain_ending
from spamd.message.header import first_values
from spamd.message.stamp import split_as_stamped

IDENTIFYING_FIELDS = (b"message-id", b"from", b"date", b"subject")
DIGEST_BYTES = 16
ENDING_BYTES = 4096


def digest(message: bytes) -> bytes:
    """Of the whole body. It names a lesson."""
    _, whole = digests(message)
    return whole


def brief_digest(message: bytes) -> bytes:
    """Of the body's first chunk and its ending. It names a delivery, which mail waits for."""
    return next(digests(message))


def digests(message: bytes) -> Iterator[bytes]:
    """The brief one and then the whole. They are the same for a body of one chunk."""
    message, header_end, body_start = split_as_stamped(message)
    values = first_values(message, 0, header_end, IDENTIFYING_FIELDS)
    whole = sha256(b"".join([values.get(name, b"") + b"\n" for name in IDENTIFYING_FIELDS]))
    chunks = plain_chunks(message, body_start, len(message))
    whole.update(next(chunks, b""))
    brief = whole.copy()
    if second := next(chunks, b""):
        brief.update(plain_ending(message, body_start, ENDING_BYTES))
    yield brief.digest()[:DIGEST_BYTES]
    for chunk in chain([second], chunks):
        whole.update(chunk)
    yield whole.digest()[:DIGEST_BYTES]
