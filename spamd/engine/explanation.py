"""Takes a score apart: by model, by token, and into the site's part and the user's."""

import re
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import exp, fsum, sqrt
from typing import NamedTuple

from spamd.engine.personal import personal_log_odds, word_keys
from spamd.engine.site import Site
from spamd.engine.streaks import origin_log_odds
from spamd.features.views import HEADER, ZONE_NUMBERS, Views
from spamd.labels import Score
from spamd.message.characters import tidy
from spamd.message.content import plain_excerpt
from spamd.message.zones import Zones
from spamd.models import sparse
from spamd.models.bayes import logistic
from spamd.models.members import Weights

USUAL_SLOTS = {"char": 700, "word": 150}  # in the reading of a message of usual length
FIELD_NAME = re.compile(rb"[A-Za-z][\w.-]*:(?!//)")  # not the start of a time or of a link


class Token(NamedTuple):
    text: str  # in the header, "field:word"
    zone: str
    log_odds: float  # its share of the score
    probability: float
    user_log_odds: float  # the user's part of that share
    spam_count: int  # the site's lessons that hold it
    ham_count: int
    spans: tuple[tuple[int, int], ...]  # in the zone's bytes


class Explanation(NamedTuple):
    """The prior and each of these add up to the score: models; site and user; tokens and rest."""

    score: Score
    zones: Zones
    prior_log_odds: float
    models: tuple[tuple[str, float], ...]
    site_log_odds: float
    user_log_odds: float
    tokens: tuple[Token, ...]  # strongest first
    rest_log_odds: float
    spam_lessons: int
    ham_lessons: int


@dataclass(slots=True)
class _Tally:
    ham_count: int = 0
    spam_count: int = 0
    site: float = 0
    user: float = 0
    spans: list[tuple[int, int]] = field(default_factory=list)


def explain(site: Site, table: bytes, views: Views, score: Score, prior: float) -> Explanation:
    readings, weights = site.read(views), _weights(site)
    user = personal_log_odds(table, views)
    evidence = score.log_odds - prior - user
    shares = [w * s for w, s in zip(weights, site.scores(readings), strict=True)]
    # What belongs to no one model, such as the stacking's bias, is shared by those that count.
    bias = (evidence - fsum(shares)) / max(sum(map(bool, weights)), 1)
    models = [
        (spec.name, share + bias * bool(weight))
        for spec, share, weight in zip(site.summary.recipe.models, shares, weights, strict=True)
    ]
    if table:
        models.append(("personal", user))
    factors = [w * s for w, s in zip(weights, site.scales(readings), strict=True)]
    tokens = _tokens(site, table, views, factors)
    rest = score.log_odds - prior - fsum(token.log_odds for token in tokens)
    ham, spam = site.summary.lessons
    return Explanation(
        score, views.zones, prior, tuple(models), evidence, user, tokens, rest, spam, ham
    )


def look_up(site: Site, table: bytes, word: str) -> list[Token]:
    text = tidy(" ".join(word.split()).encode(errors="replace"))
    if name := FIELD_NAME.match(text):
        views = Views(Zones(name[0].lower() + text[name.end() :], b"", b""))
    else:
        views = Views(Zones(b"", plain_excerpt(text, len(text), b" "), text))
    readings = site.read(views)
    factors = []
    for member, spec, reading, weight, scale in zip(
        site.members,
        site.summary.recipe.models,
        readings,
        _weights(site),
        site.scales(readings),
        strict=True,
    ):
        # On its own a word is the whole message, and would get the weight of one.
        part = len(reading) / 4 / USUAL_SLOTS[spec.unit]
        shrink = sqrt(part) if isinstance(member, Weights) else part
        factors.append(weight * scale * (1 if site.summary.recipe.is_textbook else shrink))
    tokens = _tokens(site, table, views, factors)
    return [token for token in tokens if len(tokens) == 1 or not token.text.endswith(":")]


def named_words(views: Views, zone: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each word of a zone as its token is written, and where it lies."""
    data, edges = views.zones[zone], array("I", views.words(zone)[1])
    name = ""
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        text = data[start:end].decode(errors="replace").lower()
        if zone == HEADER and (start == 0 or data[start - 1] == ord("\n")):
            name, text = text + ":", ""
        yield name + text, (start, end)


def _weights(site: Site) -> list[float]:
    """How much each model's score counts."""
    summary = site.summary
    if summary.recipe.is_textbook:
        return [1]
    return [
        fsum(exp(expert.log_share) * expert.weights[number] for expert in summary.experts)
        for number in range(len(site.members))
    ]


def _tokens(site: Site, table: bytes, views: Views, factors: Sequence[float]) -> tuple[Token, ...]:
    tallies: dict[tuple[int, str], _Tally] = {}
    words = [list(_tally_words(site, views, zone, tallies)) for zone in ZONE_NUMBERS["all"]]
    owners = {"word": words, "char": [_owners(views, n, words[n]) for n in range(len(words))]}

    for member, spec, factor in zip(site.members, site.summary.recipe.models, factors, strict=True):
        shares = member.shares(views.sequences(spec.unit, spec.zone), site.summary.lessons)
        symbols = [tally for zone in ZONE_NUMBERS[spec.zone] for tally in owners[spec.unit][zone]]
        for tally, share in zip(symbols, shares, strict=True):
            tally.site += share * factor

    keys = array("I", word_keys(views))
    occurrences = Counter(keys)
    body = [tally for zone in ZONE_NUMBERS["body"] for tally in words[zone]]
    for tally, key in zip(body, keys, strict=True):
        tally.user += sparse.total(table, array("I", [key]).tobytes()) / occurrences[key]
    origin = views.origin
    if origin and (weight := origin_log_odds(table, views)):
        ham, spam = site.origin_counts(views)
        name = origin.name.decode(errors="replace")
        tallies.setdefault((HEADER, name), _Tally(ham, spam, spans=[origin.span])).user += weight

    tokens = [
        Token(
            text,
            Zones._fields[zone],
            tally.site + tally.user,
            logistic(tally.site + tally.user),
            tally.user,
            tally.spam_count,
            tally.ham_count,
            tuple(tally.spans),
        )
        for (zone, text), tally in tallies.items()
    ]
    return tuple(sorted(tokens, key=lambda token: -abs(token.log_odds)))


def _tally_words(
    site: Site, views: Views, zone: int, tallies: dict[tuple[int, str], _Tally]
) -> Iterator[_Tally]:
    """The tally of each word of a zone, in order. Equal words share one."""
    slots = site.vocabulary.each_slot([views.words(zone)[0]])
    in_ham, in_spam = (array("i", table.at(slots)) for table in site.vocabulary.tables)
    for (text, span), ham, spam in zip(named_words(views, zone), in_ham, in_spam, strict=True):
        tally = tallies.setdefault((zone, text), _Tally(ham, spam))
        tally.spans.append(span)
        yield tally


def _owners(views: Views, zone: int, words: list[_Tally]) -> list[_Tally]:
    """For each character, the word that it lies in or beside, with no blank between.

    Punctuation that stands alone belongs to no word, and ends up in the rest.
    """
    edges = array("I", views.words(zone)[1])
    starts, nobody = edges[::2], _Tally()
    owners: list[_Tally] = []
    positions = array("I", views.characters(zone).positions)
    begins = [at for at, position in enumerate(positions) if position == 0]
    for begin, end in pairwise([*begins, len(positions)]):
        first = bisect_right(starts, begin - 1)
        has_word = first < len(starts) and starts[first] < end
        owners += [
            words[max(bisect_right(starts, at) - 1, first)] if has_word else nobody
            for at in range(begin, end)
        ]
    return owners
