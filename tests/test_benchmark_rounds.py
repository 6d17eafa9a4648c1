from types import SimpleNamespace

from benchmarks.speed.rounds import quiet, until_quiet


def rounds(*shares):
    return [SimpleNamespace(stolen=share) for share in shares]


def test_every_quiet_round_counts_and_no_other():
    assert quiet(rounds(0.2, 0.01, 0, 0.02, 0.005), 2) == rounds(0, 0.005, 0.01)


def test_the_next_quietest_make_up_the_number():
    assert quiet(rounds(0.2, 0, 0.3, 0.02), 3) == rounds(0, 0.02, 0.2)


def test_the_search_ends_with_enough_quiet_rounds_or_too_many_in_all():
    goes_on = until_quiet(least=2, most=4)
    assert goes_on([])
    assert goes_on(rounds(0, 0.2, 0.2))
    assert not goes_on(rounds(0, 0.2, 0))
    assert not goes_on(rounds(0, 0.2, 0.2, 0.2))
