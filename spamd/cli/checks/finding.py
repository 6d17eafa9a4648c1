"""What a check has to say."""

from collections.abc import Sequence
from typing import NamedTuple

EXAMPLES = 3


class Finding(NamedTuple):
    mark: str
    text: str
    fix: str = ""


PROBLEM = "PROBLEM"


def fine(text: str) -> Finding:
    return Finding("ok", text)


def detail(text: str) -> Finding:
    return Finding("", text)


def note(text: str, fix: str = "") -> Finding:
    """Worth knowing, but no fault."""
    return Finding("note", text, fix)


def problem(text: object, fix: str) -> Finding:
    return Finding(PROBLEM, str(text), fix)


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - EXAMPLES:,} more" if len(names) > EXAMPLES else ""
    return ", ".join(names[:EXAMPLES]) + more
