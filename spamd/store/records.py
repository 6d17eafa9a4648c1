"""A lesson as the ledger holds it."""

from typing import NamedTuple

from spamd.labels import Label, Source

COUNTED_INFLUENCE = 0.5


class LessonRecord(NamedTuple):
    user: str
    id: int
    digest: bytes
    label: Label
    source: Source
    time: float
    surprise: float  # the site's log odds against this label, when it was given
    influence: float  # on the site's tables, from 0 to 1

    @property
    def spam(self) -> bool:
        return self.label is Label.SPAM

    @property
    def counted(self) -> bool:
        """Whether the site's counts hold it. Counts take a lesson whole or not at all."""
        return self.influence >= COUNTED_INFLUENCE


class Outline(NamedTuple):
    """As much of a lesson as an index holds, so that all of a user's are quick to read."""

    time: float
    id: int
    spam: bool
    surprise: float
    origin: int  # the key of its list or sender, or 0
