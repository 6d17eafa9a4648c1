"""Questions about the header of a message."""

from spamd.message.header import fields, split_header, unfolded
from spamd.message.values import decoded_value

MAIL_FIELDS = tuple(
    b"received return-path from to subject date message-id cc sender reply-to delivered-to "
    b"mime-version content-type x-spam-verdict".split()
)


def field_values(message: bytes, name: str) -> list[str]:
    """The values of the top-level fields of that name, in order, unfolded and decoded."""
    found = fields(message, 0, split_header(message, 0)[0], (name.lower().encode(),))
    return [decoded_value(unfolded(message, start, end)).decode() for _, _, start, end in found]


def looks_like_mail(message: bytes) -> bool:
    """Whether it starts with a header that has at least one of mail's usual fields."""
    return any(fields(message, 0, split_header(message, 0)[0], MAIL_FIELDS))
