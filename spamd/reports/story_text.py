"""An explanation in a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from spamd.reports.screen import COLOURS, Screen, colour_of, facts, note, signed, table
from spamd.reports.story import Story
from spamd.reports.word_table import legend, word_table
from spamd.reports.wording import WEIGHTS_NOTE, chance

BAR_CELLS = 9  # on each side of the axis
ROOMY = 76  # columns; a narrower window does without bars and details


def story_blocks(story: Story, screen: Screen) -> Iterator[RenderableType]:
    yield Group(
        Text(story.headline, f"bold {COLOURS[story.score.verdict]}"),
        facts([("From", story.heading.sender), ("Subject", story.heading.subject)]),
    )
    yield _steps(story, screen)
    if story.shown:
        groups = {"Points to spam": story.for_spam, "Points to ham": story.for_ham}
        yield word_table(groups, screen)
        yield Group(story.remainder, note(legend(screen)))
    yield _shares(story, screen)
    yield note(f"{WEIGHTS_NOTE} {story.reading}")


def _bar(log_odds: float, reach: float, screen: Screen) -> Text:
    block, axis = "#|" if screen.ascii_only else "■│"
    bar = block * round(BAR_CELLS * abs(log_odds) / max(reach, 1))
    left, right = ("", bar) if log_odds > 0 else (bar, "")
    colour = colour_of(log_odds)
    return Text.assemble((left.rjust(BAR_CELLS), colour), (axis, "dim"), (right, colour))


def _steps(story: Story, screen: Screen) -> Table:
    steps = [*story.steps, ("In all", story.score.log_odds, story.score.probability)]
    reach = max(abs(log_odds) for _, log_odds, _ in steps)
    scale = Text(f"{'ham':>{BAR_CELLS - 1}}   spam")
    rows: list[Sequence[str | Text]] = [("How it adds up", scale, "Weight", "Chance")]
    for name, log_odds, probability in steps:
        rows.append((name, _bar(log_odds, reach, screen), signed(log_odds), chance(probability)))
    if screen.width < ROOMY:
        return table([(row[0], *row[2:]) for row in rows])
    return table(rows, left=2)


def _shares(story: Story, screen: Screen) -> Table:
    rows: list[Sequence[str | Text]] = [("Each model's share", "Model", "Weight")]
    rows += [(what, Text(name, "dim"), signed(log_odds)) for what, name, log_odds in story.shares]
    return table(rows, left=2) if screen.width >= ROOMY else table([row[::2] for row in rows])
