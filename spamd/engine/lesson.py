"""A lesson on its way to the ledger."""

from time import time as now
from typing import NamedTuple

from spamd.labels import Label, Source
from spamd.message.digest import digests
from spamd.message.zones import Zones, read_zones


class Lesson(NamedTuple):
    user: str
    digest: bytes
    brief_digest: bytes  # finds the record of its delivery
    label: Label | None  # None takes the lesson back
    source: Source
    time: float  # of the act; for an inferred lesson, when the message was first seen there
    zones: Zones

    @classmethod
    def of(
        cls,
        message: bytes,
        label: Label | None,
        user: str,
        source: Source,
        time: float | None = None,
    ) -> "Lesson":
        when = now() if time is None else time
        brief, whole = digests(message)
        return cls(user, whole, brief, label, source, when, read_zones(message))
