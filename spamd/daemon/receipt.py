"""What the log and the metrics need to know of a lesson, whichever process learned it."""

from typing import TYPE_CHECKING, NamedTuple, Self

from spamd.daemon.message_id import message_id
from spamd.labels import Label, Outcome, Source

if TYPE_CHECKING:
    from spamd.engine.lesson import Lesson


class Receipt(NamedTuple):
    user: str
    brief_digest: bytes
    label: Label | None
    source: Source
    outcome: Outcome
    message_id: str | None

    @classmethod
    def of(cls, lesson: "Lesson", outcome: Outcome) -> Self:
        user, _, brief_digest, label, source, _, zones = lesson
        return cls(user, brief_digest, label, source, outcome, message_id(zones.header))

    def to_json(self) -> list[object]:
        return [self.user, self.brief_digest.hex(), *self[2:]]

    @classmethod
    def from_json(cls, row: object) -> Self:
        """Raises `ValueError`."""
        match row:
            case [
                str(user),
                str(digest),
                str() | None as label,
                str(source),
                str(outcome),
                str() | None as identifier,
            ]:
                kinds = None if label is None else Label(label), Source(source), Outcome(outcome)
                return cls(user, bytes.fromhex(digest), *kinds, identifier)
        raise ValueError("not a receipt")
