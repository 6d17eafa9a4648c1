"""A user's weights for lists and senders, which a few corrections in a row earn."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, takewhile
from typing import NamedTuple
from zlib import crc32

from spamd.engine.influence import CONTRARY_LOG_ODDS
from spamd.features.origin import Origin, networks_of, origin_of
from spamd.features.views import Views
from spamd.models import sparse
from spamd.store.records import LessonRecord, Outline

# An origin's weight is this share of the worst surprise and the spread beyond it, after one
# correction, two, and three or more. One alone may be a stray spam on a list that the user wants.
STREAK_SHARES = (0.1, 0.35, 1.0)
ORIGIN_SPREAD = 8.0

# With this many others in so short a time, a lesson came with a whole folder.
FOLDER_LESSONS = 20
FOLDER_SECONDS = 1.0

HOPS = 3  # a sender's server may lie behind a forwarder or a backup exchanger
SPAM_SAMPLE = 200  # the site's latest spam lessons, which show the networks that anyone can use
OPEN_ORIGINS = 3  # of that spam, through one network


class Case(NamedTuple):
    """One of the user's lessons, and what the site makes of it today."""

    record: LessonRecord
    views: Views
    surprise: float


def origin_log_odds(table: bytes, views: Views) -> float:
    """What a user's table makes of the message's list or sender."""
    origin = views.origin
    if origin is None:
        return 0
    keys = {origin.key}
    if sparse.total(table, array("I", [_rescue_mark(origin)]).tobytes()):
        keys |= _keys(origin, _routes(origin, views.zones.header))
    return sparse.total(table, array("I", keys).tobytes())


def origin_weights(
    lessons: Sequence[Outline], cases: Sequence[Case], open_networks: Callable[[], set[bytes]]
) -> dict[int, float]:
    """`lessons` are all of the user's, newest first, and `cases` those that may earn a weight."""
    histories = defaultdict(list)
    for lesson in lessons:
        histories[lesson.origin].append(lesson)
    times = [_times(lessons, spam) for spam in (False, True)]
    by_id = {case.record.id: case for case in cases}
    weights = {}
    for history in histories.values():
        spam = history[0].spam
        streak = list(_streak(history, by_id, times[spam]))
        origin = streak[0].views.origin if streak else None
        if origin is None:
            continue
        counts = Counter(
            key
            for case in streak
            for key in ([origin.key] if spam else _rescue_keys(origin, case.views, open_networks))
        )
        full = (max(case.surprise for case in streak) + ORIGIN_SPREAD) * (1 if spam else -1)
        for key, count in counts.items():
            # A list's hops include its posters', so each has to earn its own weight.
            length = count if origin.is_list else len(streak)
            weights[key] = full * STREAK_SHARES[min(length, len(STREAK_SHARES)) - 1]
        if counts and not spam:
            weights[_rescue_mark(origin)] = 1
    return weights


def open_networks_in(spam_headers: Iterable[bytes]) -> set[bytes]:
    """The networks that bring spam under several names, as a forwarder or a gateway does."""
    seen = {
        (network, origin.name)
        for header in spam_headers
        if (origin := origin_of(header))
        for network in islice(networks_of(header), HOPS)
    }
    origins = Counter(network for network, _ in seen)
    return {network for network, count in origins.items() if count >= OPEN_ORIGINS}


def _streak(
    history: list[Outline], cases: Mapping[int, Case], all_times: list[float]
) -> Iterator[Case]:
    """The corrections among one origin's latest lessons of one label, each at its worst.

    The order of whole folders means nothing. The strays in a Junk folder must not turn a list
    because the Inbox was learned first, nor does it matter what a half-taught site made of them.
    """
    spam = history[0].spam
    own_times = _times(history, spam)
    site_gave_way = False  # to an earlier one, as it does for its only user
    for lesson in reversed(list(takewhile(lambda lesson: lesson.spam == spam, history))):
        if case := cases.get(lesson.id):
            if _around(all_times, lesson.time) - _around(own_times, lesson.time) < FOLDER_LESSONS:
                # The site may have learned this one by heart, and still mistake the next.
                case = case._replace(surprise=max(case.surprise, lesson.surprise))
                site_gave_way |= case.record.counted and lesson.surprise > CONTRARY_LOG_ODDS
            elif 2 * len(own_times) <= len(history):
                continue
            if case.surprise > 0 or site_gave_way:
                yield case


def _times(lessons: Sequence[Outline], spam: bool) -> list[float]:
    return [lesson.time for lesson in reversed(lessons) if lesson.spam == spam]


def _around(times: list[float], time: float) -> int:
    return bisect_right(times, time + FOLDER_SECONDS) - bisect_left(times, time - FOLDER_SECONDS)


def _rescue_mark(origin: Origin) -> int:
    """A key that adds to no score. Without it, the slow reading of the hops is spared."""
    return crc32(b" rescued", origin.key)


def _rescue_keys(origin: Origin, views: Views, open_networks: Callable[[], set[bytes]]) -> set[int]:
    """Anyone can forge a name, so a rescue holds only for mail that comes the same way."""
    routes = _routes(origin, views.zones.header)
    if origin.is_list:  # next time it may come straight to us, or by way of a backup exchanger
        routes = [[via, hop] for first, hop in routes for via in (first, hop, *open_networks())]
    elif routes:
        routes = [next(route for route in routes if route[-1] not in open_networks())]
    return _keys(origin, routes)


def _routes(origin: Origin, header: bytes) -> list[list[bytes]]:
    """For a list, each of its last hops. For a sender, ever longer stretches back from us.

    Each starts with the nearest network, since a forger can write the hops before it.
    """
    networks = list(islice(networks_of(header), HOPS))
    if origin.is_list:
        networks = networks or [b""]  # a list of our own
        return [[networks[0], network] for network in networks]
    path = [network for network, _ in groupby(networks)] + [b""] * bool(networks)  # and its end
    return [path[:length] for length in range(1, len(path) + 1)]


def _keys(origin: Origin, routes: list[list[bytes]]) -> set[int]:
    return {crc32(b" via ".join([b"", *route]), origin.key) for route in routes}
