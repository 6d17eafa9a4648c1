"""A user's own table: what it takes, on top of the site's score, to agree with their lessons.

It has two kinds of keys. Rare words of the body catch copies of a corrected message. A list or
a sender catches their other mail, once the user has corrected a few in a row.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from heapq import nlargest
from itertools import repeat
from math import inf, log
from typing import TYPE_CHECKING, NamedTuple

from spamd.engine.site import WORDS, Site
from spamd.engine.streaks import ORIGIN_SPREAD, Case, origin_log_odds, origin_weights
from spamd.features.views import Views
from spamd.models import sparse
from spamd.models.slots import HashedSlots

if TYPE_CHECKING:  # scoring needs no ledger
    from spamd.store.ledger import Ledger

LESSONS = 100  # the latest of each label, which the table must not turn against
CORRECTIONS = 200  # the latest that the site did not already know, however old
CORRECTION_SURPRISE = -2.0
MAX_WORDS = 4096

SURE_LOG_ODDS = 5.0  # what a corrected message should get
OVERSHOOT = 1.3  # for a copy that shares only most of its words
PASSES = 4
# Words share a step by a power of their rarity. A low power catches looser copies, but common words
# then gather weight from every correction and turn unrelated mail. So it rises until they do not.
RARITY_POWERS = (2, 3, 4, 6, 9)
MAX_SPILL = 2.0  # log odds, on the average message of the class that the corrections go against

_KEYS = HashedSlots(32)


class _Word(NamedTuple):
    rarity: float
    reach: float  # the share of the site's lessons of the other label that hold it


def personal_log_odds(table: bytes, views: Views) -> float:
    if not table:
        return 0
    return sparse.total(table, word_keys(views)) + origin_log_odds(table, views)


def word_keys(views: Views) -> bytes:
    """A key for each word of the body. The header is left out, since a forger can copy it."""
    return _KEYS.each(b"".join(map(WORDS.cells, views.sequences("word", "body"))))


def fit_personal(
    site: Site, ledger: "Ledger", user: str, open_networks: Callable[[], set[bytes]]
) -> bytes:
    """The user's table. It is empty if the site already agrees with their lessons."""
    lessons = ledger.outlines(user)
    chosen = [lesson for lesson in lessons if lesson.surprise > CORRECTION_SURPRISE][:CORRECTIONS]
    if not (chosen and site.is_ready):
        return b""
    for spam in (False, True):
        chosen += [lesson for lesson in lessons if lesson.spam == spam][:LESSONS]
    cases = []
    for record, zones in ledger.read(lesson.id for lesson in sorted(set(chosen))):
        views = Views(zones)
        log_odds = site.log_odds(site.read(views))
        cases.append(Case(record, views, -log_odds if record.spam else log_odds))
    origins = origin_weights(lessons, cases, open_networks)
    weights = _word_weights(site, cases, sparse.packed(origins))
    strongest = nlargest(MAX_WORDS, weights, key=lambda key: abs(weights[key]))
    return sparse.packed({key: weights[key] for key in strongest} | origins)


def _word_weights(site: Site, cases: list[Case], origins: bytes) -> dict[int, float]:
    """Dual coordinate ascent, like the site's, but rare words take most of each step."""
    goals = []
    for case in cases:
        sign = 1 if case.record.spam else -1
        from_origin = sign * origin_log_odds(origins, case.views)
        lacking = SURE_LOG_ODDS + case.surprise - from_origin
        if from_origin < -ORIGIN_SPREAD:  # the user has since turned against its list or sender
            goals.append(-inf)
        elif case.record.surprise > CORRECTION_SURPRISE and lacking > 0:
            goals.append(OVERSHOOT * lacking)
        else:
            goals.append(min(lacking, 0))

    words_of = cache(lambda number: _words(site, cases[number]))
    corrections = defaultdict(list)
    for number, (case, goal) in enumerate(zip(cases, goals, strict=True)):
        if goal > 0:
            corrections[case.record.spam].append((goal, words_of(number)))
    powers = [_power(corrections[spam]) for spam in (False, True)]
    step_of = cache(lambda number: _step(words_of(number), powers[cases[number].record.spam]))

    weights: dict[int, float] = defaultdict(float)
    taken = [0.0] * len(cases)
    keys = [set(array("I", word_keys(case.views))) for case in cases]
    for _ in range(PASSES):
        for number, case in enumerate(cases):
            sign = 1 if case.record.spam else -1
            reached = sign * sum(map(weights.get, keys[number], repeat(0)))
            change = max(goals[number] - reached, -taken[number])
            if abs(change) > 0.1:
                taken[number] += change
                for key, share in step_of(number).items():
                    weights[key] += sign * change * share
    return weights


def _words(site: Site, case: Case) -> dict[int, _Word]:
    slots = site.vocabulary.each_slot(case.views.sequences("word", "body"))
    counts = [array("i", table.at(slots)) for table in site.vocabulary.tables]
    lessons, other = sum(site.summary.lessons), not case.record.spam
    others = max(site.summary.lessons[other], 1)
    return {
        key: _Word(log((lessons + 2) / (min(sum(seen), lessons) + 1)), seen[other] / others)
        for key, *seen in zip(array("I", word_keys(case.views)), *counts, strict=True)
    }


def _power(corrections: list[tuple[float, dict[int, _Word]]]) -> int:
    """For the corrections of one label, each as its goal and its words."""

    def spill(power: int) -> float:
        return sum(
            goal * share * words[key].reach
            for goal, words in corrections
            for key, share in _step(words, power).items()
        )

    return next((power for power in RARITY_POWERS if spill(power) <= MAX_SPILL), RARITY_POWERS[-1])


def _step(words: dict[int, _Word], power: int) -> dict[int, float]:
    """How a change of one in a message's score is shared among its words."""
    rarity = {key: word.rarity**power for key, word in words.items()}
    total = sum(rarity.values())
    return {key: value / total for key, value in rarity.items()}
