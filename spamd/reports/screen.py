"""Prints reports: coloured in a terminal, plain in a pipe or under NO_COLOR, at any width."""

import os
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from spamd.labels import Verdict
from spamd.reports.wording import weight

MAX_WIDTH = 100
COLOURS = {Verdict.SPAM: "red", Verdict.UNSURE: "yellow", Verdict.HAM: "cyan"}


class Screen:
    def __init__(self) -> None:
        self._console = Console(
            color_system=None if os.environ.get("NO_COLOR") else "auto",
            # Text from mail must never be read as Rich's markup.
            markup=False,
            emoji=False,
            highlight=False,
        )
        self.width = min(self._console.width, MAX_WIDTH)
        self.ascii_only = self._console.options.ascii_only

    def show(self, blocks: Iterable[RenderableType]) -> None:
        """Print the blocks with an empty line between them."""
        options = self._console.options.update_width(self.width)
        segments: list[Segment] = []
        for block in blocks:
            for line in (*self._console.render_lines(block, options, pad=False), []):
                segments += [*_without_padding(line), Segment.line()]
        with self._console.capture() as capture:
            self._console.print(Segments(segments[:-1]), crop=False)
        encoding = self._console.encoding
        sys.stdout.write(capture.get().encode(encoding, "replace").decode(encoding))


def _without_padding(line: list[Segment]) -> list[Segment]:
    while line and not line[-1].text.strip():
        line.pop()
    return [*line[:-1], *(last._replace(text=last.text.rstrip()) for last in line[-1:])]


def table(rows: Sequence[Sequence[str | Text]], left: int = 1) -> Table:
    """A table whose first row holds the headings. After `left` columns of text come numbers."""
    result = Table(box=None, pad_edge=False, header_style="bold")
    for number, heading in enumerate(rows[0]):
        result.add_column(heading, justify="left" if number < left else "right", overflow="fold")
    for row in rows[1:]:
        result.add_row(*row)
    return result


def facts(pairs: Iterable[tuple[str, str | Text]]) -> Table:
    """Names with their values beside them."""
    result = Table.grid(padding=(0, 2))
    result.add_column(style="dim", no_wrap=True)
    result.add_column(overflow="fold")
    for pair in pairs:
        result.add_row(*pair)
    return result


def note(text: str) -> Text:
    return Text(text, "dim")


def signed(log_odds: float) -> Text:
    return Text(weight(log_odds), colour_of(log_odds))


def colour_of(log_odds: float) -> str:
    if not round(log_odds, 2):
        return ""
    return COLOURS[Verdict.SPAM if log_odds > 0 else Verdict.HAM]
