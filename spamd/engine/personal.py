"""A user's own table: what it takes, on top of the site's score, to agree with their lessons.

It has two kinds of keys. Rare words of the body catch copies of a corrected message. A list or
a sender catches their other mail, once the user has corrected a few in a row.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from itertools import groupby, islice, repeat
from math import log
from typing import NamedTuple
from zlib import crc32

from spamd.engine.site import WORDS, Site
from spamd.features.origin import Origin, networks_of, origin_of
from spamd.features.views import HEADER, Views
from spamd.message.zones import Zones
from spamd.models import sparse
from spamd.models.slots import HashedSlots
from spamd.store.records import LessonRecord

LESSONS = 200  # the latest, which the table must not turn against
CORRECTIONS = 200  # the latest that the site did not already know, however old
CORRECTION_SURPRISE = -2.0
MAX_WORDS = 4096

SURE_LOG_ODDS = 5.0  # what a corrected message should get
OVERSHOOT = 1.3  # for a copy that shares only most of its words
PASSES = 4
# An origin's weight is this share of the worst surprise and the spread beyond it, after one
# correction, two, and three or more. One alone may be a stray spam on a list that the user wants.
STREAK_SHARES = (0.1, 0.35, 1.0)
ORIGIN_SPREAD = 8.0
LIST_HOPS = 3  # a list's server may lie behind a forwarder or a backup exchanger

_KEYS = HashedSlots(32)


class _Case(NamedTuple):
    record: LessonRecord
    views: Views
    words: bytes


def personal_log_odds(table: bytes, views: Views) -> float:
    if not table:
        return 0
    return sparse.total(table, word_keys(views) + origin_keys(views))


def word_keys(views: Views) -> bytes:
    """A key for each word of the body. The header is left out, since a forger can copy it."""
    return _KEYS.each(b"".join(map(WORDS.cells, views.sequences("word", "body"))))


def origin_keys(views: Views) -> bytes:
    header = views.zones[HEADER]
    origin = origin_of(header)
    return array("I", [origin.key, *_rescue_keys(origin, header)] if origin else []).tobytes()


def fit_personal(site: Site, lessons: Iterable[tuple[LessonRecord, Zones]]) -> bytes:
    """The table for these lessons of one user. It is empty if the site already agrees."""
    cases = []
    for record, zones in sorted(lessons, key=lambda lesson: (lesson[0].time, lesson[0].id)):
        views = Views(zones)
        cases.append(_Case(record, views, word_keys(views)))
    origins = _origin_weights(cases)
    weights = _word_weights(site, cases, sparse.packed(origins))
    strongest = nlargest(MAX_WORDS, weights, key=lambda key: abs(weights[key]))
    return sparse.packed({key: weights[key] for key in strongest} | origins)


def _rescue_keys(origin: Origin, header: bytes) -> set[int]:
    """Anyone can forge a name, so a rescue holds only for mail that comes the same way."""
    networks = list(islice(networks_of(header), LIST_HOPS if origin.is_list else 1))
    if origin.is_list and not networks:  # a list of our own
        networks = [b""]
    return {crc32(b" via " + network, origin.key) for network in networks}


def _origin_weights(cases: list[_Case]) -> dict[int, float]:
    histories = defaultdict(list)
    for case in reversed(cases):
        if origin := origin_of(case.views.zones[HEADER]):
            histories[origin.name].append((origin, case))
    weights = {}
    for history in histories.values():
        spam, run = next(groupby(history, key=lambda pair: pair[1].record.spam))
        surprises = defaultdict(list)
        for origin, case in run:
            if case.record.surprise > 0:
                for key in [origin.key] if spam else _rescue_keys(origin, case.views.zones[HEADER]):
                    surprises[key].append(case.record.surprise)
        for key, streak in surprises.items():
            share = STREAK_SHARES[min(len(streak), len(STREAK_SHARES)) - 1]
            weights[key] = share * (max(streak) + ORIGIN_SPREAD) * (1 if spam else -1)
    return weights


def _word_weights(site: Site, cases: list[_Case], origins: bytes) -> dict[int, float]:
    """Dual coordinate ascent, like the site's, but rare words take most of each step."""
    goals = []
    for case in cases:
        sign = 1 if case.record.spam else -1
        known = site.log_odds(site.read(case.views)) + personal_log_odds(origins, case.views)
        lacking = SURE_LOG_ODDS - sign * known
        if case.record.surprise > CORRECTION_SURPRISE and lacking > 0:
            goals.append(OVERSHOOT * lacking)
        else:
            goals.append(min(lacking, 0))

    weights: dict[int, float] = defaultdict(float)
    steps: dict[int, dict[int, float]] = {}
    taken = [0.0] * len(cases)
    keys = [set(array("I", case.words)) for case in cases]
    for _ in range(PASSES):
        for number, case in enumerate(cases):
            sign = 1 if case.record.spam else -1
            reached = sign * sum(map(weights.get, keys[number], repeat(0)))
            change = max(goals[number] - reached, -taken[number])
            if abs(change) > 0.1:
                taken[number] += change
                if number not in steps:
                    steps[number] = _step(site, case)
                for key, share in steps[number].items():
                    weights[key] += sign * change * share
    return weights


def _step(site: Site, case: _Case) -> dict[int, float]:
    """How a change of one in the message's score is shared among its words."""
    slots = site.vocabulary.each_slot(case.views.sequences("word", "body"))
    in_ham, in_spam = (array("i", table.at(slots)) for table in site.vocabulary.tables)
    lessons = sum(site.summary.lessons)
    rarity = {
        key: log((lessons + 2) / (min(ham + spam, lessons) + 1)) ** 2
        for key, ham, spam in zip(array("I", case.words), in_ham, in_spam, strict=True)
    }
    total = sum(rarity.values())
    return {key: value / total for key, value in rarity.items()}
