"""Words with their weights and counts, in as many columns as the terminal can hold."""

from collections.abc import Mapping, Sequence

from rich.table import Table
from rich.text import Text

from spamd.engine.explanation import Token
from spamd.reports.screen import Screen, signed, table
from spamd.reports.wording import COLUMN_NOTES, chance, clipped

MAX_WORD = 60
WIDTH_NEEDED = {"Where": 60, "Weight": 0, "Personal": 72, "Alone": 60, "In spam": 44, "In ham": 44}


def word_table(groups: Mapping[str, Sequence[Token]], screen: Screen) -> Table:
    """Each group of words under its own heading."""
    columns = [name for name, width in WIDTH_NEEDED.items() if screen.width >= width]
    personal = any(token.user_log_odds for tokens in groups.values() for token in tokens)
    if "Personal" in columns and not personal:
        columns.remove("Personal")
    rows: list[Sequence[str | Text]] = []
    for heading, tokens in groups.items():
        if tokens:
            rows += [(), [Text(name, "bold") for name in (heading, *columns)]]
        for token in tokens:
            rows.append([clipped(token.text, MAX_WORD), *map(_cells(token).__getitem__, columns)])
    return table(rows[1:], left=1 + ("Where" in columns))


def legend(screen: Screen) -> str:
    """What the columns on show mean."""
    notes = COLUMN_NOTES.items()
    return " ".join(note for column, note in notes if screen.width >= WIDTH_NEEDED[column])


def _cells(token: Token) -> dict[str, str | Text]:
    return {
        "Where": Text(token.zone, "dim"),
        "Weight": signed(token.log_odds),
        "Personal": signed(token.user_log_odds),
        "Alone": chance(token.probability),
        "In spam": f"{token.spam_count:,}",
        "In ham": f"{token.ham_count:,}",
    }
