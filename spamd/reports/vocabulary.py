"""Finds the strongest words of a user, or of the site.

Tables hold only hashes, so the words come from lessons: only from that owner's, since another
user's words are private.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator

from spamd.engine.explanation import Token
from spamd.engine.judge import Judge
from spamd.features.origin import origin_of
from spamd.features.views import HEADER, Views
from spamd.labels import Label
from spamd.message.zones import Zones

LESSONS_READ = 1000  # the newest of each class
CANDIDATES = 1000  # words weighed for each class

Word = tuple[int, bytes]  # its zone and its text


def own_tokens(judge: Judge, user: str, lessons: Iterable[tuple[Label, Zones]]) -> list[Token]:
    """The words that most set one class of these lessons apart, with their weights for the user."""
    read: Counter[Label] = Counter()
    holding: dict[Label, Counter[Word]] = {label: Counter() for label in Label}
    origins: set[Word] = set()
    for label, zones in lessons:
        if read[label] < LESSONS_READ:
            read[label] += 1
            holding[label].update(set(_words(zones)))
            if origin := origin_of(zones.header):
                origins.add((HEADER, origin.name))
        elif read.total() == LESSONS_READ * len(Label):
            break

    def lean(word: Word) -> tuple[float, Word]:
        ham, spam = (holding[label][word] / max(read[label], 1) for label in Label)
        return spam - ham, word

    ranked = sorted(holding[Label.HAM].keys() | holding[Label.SPAM].keys(), key=lean)
    candidates = {
        (Zones._fields[zone], text.decode(errors="replace").lower())
        for zone, text in (*ranked[:CANDIDATES], *ranked[-CANDIDATES:], *origins)
    }
    return [
        token
        for zone, text in sorted(candidates)
        for token in judge.look_up(text, user)
        if (token.zone, token.text) == (zone, text)
    ]


def _words(zones: Zones) -> Iterator[Word]:
    views = Views(zones)
    for zone, data in enumerate(zones):
        data, edges, field = data.lower(), array("I", views.words(zone)[1]), b""
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if zone == HEADER and (start == 0 or data[start - 1] == ord("\n")):
                field = data[start:end] + b":"
            else:
                yield zone, field + data[start:end]
