"""What a person knows a message by."""

from typing import NamedTuple, Self

from spamd.message.fields import field_values
from spamd.reports.wording import clipped

MAX_CHARACTERS = 200


class Heading(NamedTuple):
    """Short and inert, so fit to print."""

    sender: str
    subject: str

    @classmethod
    def of(cls, message: bytes) -> Self:
        def field(name: str) -> str:
            value = next(iter(field_values(message, name)), "")
            return clipped(" ".join(value.split()), MAX_CHARACTERS) or "(none)"

        return cls(field("From"), field("Subject"))
