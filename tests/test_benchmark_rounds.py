from itertools import count
from types import SimpleNamespace

import pytest

from benchmarks.speed import rounds as rounds_module
from benchmarks.speed.rounds import QUIET, paced, quiet, until_quiet


def rounds(*shares):
    return [SimpleNamespace(stolen=share) for share in shares]


def test_every_quiet_round_counts_and_no_other():
    assert quiet(rounds(0.2, QUIET, 0, 0.02, 0.001), 2) == rounds(0, 0.001, QUIET)


def test_the_next_quietest_make_up_the_number():
    assert quiet(rounds(0.2, 0, 0.3, 0.02), 3) == rounds(0, 0.02, 0.2)


def test_the_search_ends_with_enough_quiet_rounds_or_too_many_in_all():
    goes_on = until_quiet(least=2, most=4)
    assert goes_on([])
    assert goes_on(rounds(0, 0.2, 0.2))
    assert not goes_on(rounds(0, 0.2, 0))
    assert not goes_on(rounds(0, 0.2, 0.2, 0.2))


def waits(monkeypatch, seconds, stolen):
    """Two rounds of three messages, due a second apart, from one sender, on a made-up clock."""
    clock = SimpleNamespace(now=0.0)
    clock.perf_counter = lambda: clock.now

    def converse(_port, scripts, *_, **__):
        for step in next(scripts):
            if isinstance(step, float):
                clock.now = step
            elif isinstance(step, int):
                clock.now += step / 10

    monkeypatch.setattr(rounds_module, "time", clock)
    monkeypatch.setattr(rounds_module, "converse", converse)
    monkeypatch.setattr(rounds_module.usage, "stolen_seconds", count(step=stolen).__next__)
    done = paced(0, [[round(10 * each)] for each in seconds], 1, lambda done: len(done) < 2)
    return [round(timing.seconds, 1) for one in done for timing in one.timings.values()]


@pytest.mark.parametrize(
    ("seconds", "stolen", "expected"),
    [
        ([0.5, 0.2, 0.5], 0, [0.5, 0.2, 0.5] * 2),
        ([0.5, 0.2, 3], 0, [0.5, 0.2, 3, 2.5, 1.7, 3.7]),
        ([0.5, 0.2, 3], 2.5, [0.5, 0.2, 3] * 2),
        ([0.5, 0.2, 3], 0.1, [0.5, 0.2, 3, 2.4, 1.6, 3.6]),
    ],
    ids=["no backlog", "the server's own backlog stays", "the host's is dropped", "and no more"],
)
def test_a_late_message_counts_from_when_it_was_due(monkeypatch, seconds, stolen, expected):
    assert waits(monkeypatch, seconds, stolen) == expected
