"""The identity of a message, which is the same as it was received and as it is stored."""

from collections.abc import Iterator
from hashlib import sha256

from spamd.message.body import plain_chunks
from spamd.message.header import first_values
from spamd.message.stamp import split_as_stamped

IDENTIFYING_FIELDS = (b"message-id", b"from", b"date", b"subject")
DIGEST_BYTES = 16


def digest(message: bytes) -> bytes:
    return b"".join(digest_in_steps(message))


def digest_in_steps(message: bytes) -> Iterator[bytes]:
    """Empty bytes between the chunks of the body, and then the digest."""
    message, header_end, body_start = split_as_stamped(message)
    values = first_values(message, 0, header_end, IDENTIFYING_FIELDS)
    hasher = sha256(b"".join([values.get(name, b"") + b"\n" for name in IDENTIFYING_FIELDS]))
    for number, chunk in enumerate(plain_chunks(message, body_start, len(message))):
        if number:
            yield b""
        hasher.update(chunk)
    yield hasher.digest()[:DIGEST_BYTES]
