"""Numbers, notes and text from mail, written the same way in every report."""

from datetime import datetime

from spamd.message.inert import inert

WEIGHTS_NOTE = "Weights add up. Each +0.7 doubles the odds of spam, and each -0.7 halves them."
COLUMN_NOTES = {
    "Alone": "Alone is the chance of spam from that word and nothing else.",
    "In spam": "The counts are of the site's lessons that hold the word.",
}


def chance(probability: float) -> str:
    """A percentage that never rounds to certainty."""
    if probability > 0.999:
        return ">99.9%"
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.0%}" if 0.1 <= probability <= 0.9 else f"{probability:.1%}"


def weight(log_odds: float) -> str:
    return f"{log_odds:+.2f}" if round(log_odds, 2) else "0.00"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def part_of(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.2%})" if whole else "0"


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time).astimezone():%Y-%m-%d %H:%M %Z}"


def clipped(text: str, length: int) -> str:
    """Text from mail, made inert and no longer than this."""
    text = inert(text[: length + 1])
    return text if len(text) <= length else f"{text[: length - 1]}…"
