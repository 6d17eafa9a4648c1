"""A figure from one run, and the line that sums up its runs."""

from statistics import median
from typing import NamedTuple

_LAYOUT = "{:<52}{:>9} {:<11}{:>9} {:<17}{:>6} {}"
HEADING = _LAYOUT.format("", "median", "", "against", "", "ratio", "(min to max)")


class Reading(NamedTuple):
    title: str
    value: float
    unit: str
    base: float | None = None  # in the same unit; the ratio is value / base
    base_name: str = ""


def line(repeats):
    """With nothing to compare, the spread is that of the figure itself."""
    title, _, unit, base, base_name = repeats[0]
    spread = values = [reading.value for reading in repeats]
    comparison = "", "", ""
    if base is not None:
        spread = [reading.value / reading.base for reading in repeats]
        bases = [reading.base for reading in repeats]
        comparison = _number(median(bases)), base_name, _number(median(spread))
    ends = f"({_number(min(spread))} to {_number(max(spread))})"
    return _LAYOUT.format(title, _number(median(values)), unit, *comparison, ends)


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
