"""The words that every layer shares: labels, verdicts, and where lessons come from."""

from enum import StrEnum
from typing import NamedTuple

SITE = ""
"""Stands in place of a user's address for the site's own lessons and scores."""


class Label(StrEnum):
    HAM = "ham"
    SPAM = "spam"


class Verdict(StrEnum):
    HAM = "ham"
    UNSURE = "unsure"
    SPAM = "spam"


class Score(NamedTuple):
    verdict: Verdict
    probability: float  # of spam
    log_odds: float  # natural


class Source(StrEnum):
    """How a lesson reached us."""

    COMMAND = "command"  # `spamd learn`, or TELL
    TRAIN_DIR = "train_dir"
    MOVE = "move"  # the user moved it into or out of Junk
    FILED = "filed"  # it lay in its folder when we first saw the mailbox
    KEPT = "kept"  # the user answered, flagged, archived, or read and kept it

    @property
    def explicit(self) -> bool:
        """Whether somebody said so, rather than spamd inferring it."""
        return self not in (Source.FILED, Source.KEPT)


class Outcome(StrEnum):
    """What became of a lesson, or of a request to forget one."""

    LEARNED = "learned"
    RELABELLED = "relabelled"
    KNOWN = "known"  # already learned with this label
    OUTRANKED = "outranked"  # a later or more explicit act stands
    FORGOTTEN = "forgotten"
    UNKNOWN = "unknown"  # there was no such lesson to forget
