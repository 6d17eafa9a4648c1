"""Finds the strongest words of a user, or of the site.

Tables hold only hashes, so the words come from lessons: only from that owner's, since another
user's words are private.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from spamd.engine.explanation import Token, named_words
from spamd.engine.judge import Judge
from spamd.engine.site import WORDS
from spamd.features.origin import origin_of
from spamd.features.views import HEADER, Views
from spamd.labels import Label
from spamd.message.zones import Zones

LESSONS_READ = 1000  # the newest of each class
CANDIDATES = 1000  # words weighed for each class

Word = tuple[int, str]  # its zone and its text


def own_tokens(judge: Judge, user: str, lessons: Iterable[tuple[Label, Zones]]) -> list[Token]:
    """The words that most set one class of these lessons apart, with their weights for the user."""
    read: dict[Label, list[Zones]] = {label: [] for label in Label}
    for label, zones in lessons:
        if len(read[label]) < LESSONS_READ:
            read[label].append(zones)
        elif min(map(len, read.values())) == LESSONS_READ:
            break
    every = read[Label.HAM] + read[Label.SPAM]
    candidates = set(_words_of(_most_telling(read[Label.HAM], read[Label.SPAM]), every))
    for origin in filter(None, (origin_of(zones.header) for zones in every)):
        candidates.add((HEADER, origin.name.decode(errors="replace")))
    return [
        token
        for zone, text in sorted(candidates)
        for token in judge.look_up(text, user)
        if (token.zone, token.text) == (Zones._fields[zone], text) and not text.endswith(":")
    ]


def _most_telling(ham: list[Zones], spam: list[Zones]) -> set[int]:
    """The keys of the words whose shares of the two classes differ most, each way."""
    in_ham, in_spam = (
        Counter(chain.from_iterable(set(_keys(Views(zones), "all")) for zones in lessons))
        for lessons in (ham, spam)
    )
    lean = {key: -count / len(ham) for key, count in in_ham.items()}
    lean |= {key: lean.get(key, 0) + count / len(spam) for key, count in in_spam.items()}
    ranked = sorted(lean, key=lean.__getitem__)
    return {*ranked[:CANDIDATES], *ranked[-CANDIDATES:]}


def _words_of(keys: set[int], lessons: list[Zones]) -> Iterator[Word]:
    """Spelling words out is slow, so it is done only in a zone that holds one not yet found."""
    missing = keys.copy()
    for views in map(Views, lessons):
        for zone, name in enumerate(Zones._fields):
            present = _keys(views, name)
            if found := missing.intersection(present):
                words = zip(present, named_words(views, zone), strict=True)
                yield from ((zone, text) for key, (text, _) in words if key in found)
                missing -= found
        if not missing:
            return


def _keys(views: Views, zone: str) -> "array[int]":
    return array("Q", b"".join(map(WORDS.cells, views.sequences("word", zone))))
