"""An explanation as one self-contained page, with the message shaded word by word."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

from spamd.engine.explanation import Token
from spamd.message.inert import inert
from spamd.reports.pages import render
from spamd.reports.story import Story
from spamd.reports.wording import COLUMN_NOTES, WEIGHTS_NOTE

DEEPEST_LOG_ODDS = 2  # one overwhelming word must not make all the others pale
FAINTEST = 0.1  # a word with less than this share of the deepest weight stays unmarked


class Piece(NamedTuple):
    text: str
    token: Token | None = None
    depth: float = 0  # of its shade, from 0 to 1


def story_page(story: Story) -> str:
    tokens = story.explanation.tokens
    reach = min(abs(tokens[0].log_odds) if tokens else 0, DEEPEST_LOG_ODDS)
    marked = [token for token in tokens if abs(token.log_odds) > FAINTEST * reach]
    zones = {
        name: list(shaded(zone, [token for token in marked if token.zone == name], reach))
        for name, zone in story.explanation.zones._asdict().items()
    }
    return render(
        "story.html", story=story, zones=zones, weights_note=WEIGHTS_NOTE, column_notes=COLUMN_NOTES
    )


def shaded(zone: bytes, tokens: Sequence[Token], reach: float) -> Iterator[Piece]:
    """The whole zone, cut where the tokens lie."""

    def text(start: int, end: int) -> str:
        return "\n".join(map(inert, zone[start:end].decode(errors="replace").split("\n")))

    done = 0
    places = [(start, end, token) for token in tokens for start, end in token.spans]
    # A sender or a list is a token too, which spans its whole field and covers the words in it.
    for start, end, token in sorted(places, key=lambda place: (place[0], -place[1])):
        if start >= done:
            yield Piece(text(done, start))
            yield Piece(text(start, end), token, sqrt(min(abs(token.log_odds) / reach, 1)))
            done = end
    yield Piece(text(done, len(zone)))
