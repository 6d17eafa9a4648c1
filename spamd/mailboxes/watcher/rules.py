"""What a message teaches by lying where it does."""

from typing import NamedTuple

from spamd.labels import Label, Source, Verdict
from spamd.settings.keys import Role

VALUED_FLAGS = frozenset("RPF")  # answered, forwarded, flagged


class Sighting(NamedTuple):
    role: Role  # of the folder that it lies in
    origin: Role | None = None  # of the folder that it came from, if we saw it there
    verdict: Verdict | None = None  # ours, at delivery
    flags: str = ""
    archive: bool = False  # the folder is named as an archive
    untouched: bool = False  # it lies in new/, as a delivery agent leaves it
    marked_junk: bool = False  # by a mail program, with a keyword
    filed: bool = False  # it was there before we first looked
    kept: bool = False  # it has been read for `keep_days`


def lesson_of(sighting: Sighting) -> tuple[Label, Source] | None:
    if sighting.origin in ("sent", "drafts"):
        return None
    if sighting.role == "junk":
        return _lesson_of_junk(sighting)
    if sighting.role not in ("inbox", "other"):
        return None
    if sighting.origin == "junk":
        return Label.HAM, Source.MOVE
    if _is_valued(sighting) and not sighting.marked_junk:
        return Label.HAM, Source.FILED if sighting.filed else Source.KEPT
    return None


def _lesson_of_junk(sighting: Sighting) -> tuple[Label, Source] | None:
    if sighting.origin in ("inbox", "other"):
        return Label.SPAM, Source.MOVE
    if sighting.origin == "junk" or sighting.verdict is Verdict.SPAM:
        return None
    # We did not call it spam, so somebody else did: the user, or another filter's rule. What
    # may be a rule's work is only inferred, so that it never overrules a person.
    return Label.SPAM, Source.FILED if sighting.filed or sighting.untouched else Source.MOVE


def _is_valued(sighting: Sighting) -> bool:
    put_away = sighting.role == "other" and (sighting.archive or sighting.origin == "inbox")
    if put_away or not VALUED_FLAGS.isdisjoint(sighting.flags):
        return True
    # With no rule that files our verdicts, people read spam and leave it where it is.
    if sighting.verdict is Verdict.SPAM or "S" not in sighting.flags:
        return False
    return sighting.role == "other" or sighting.kept
