from collections import Counter
from itertools import product
from math import exp, fsum, isfinite, log, sqrt
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.errors import InputError
from spamd.models.contexts import POSITION_CAP
from spamd.models.strings import StringModel

REFERENCE = ["CABA", "CBCB", "CACB", "CBCC"]
ALPHABET = "aж😀"


def models(smoothing=(0, 0.01, 1, 50), longest=6):
    return st.builds(
        lambda shape, strings, amount: StringModel(shape[0], strings, ALPHABET, shape[1], amount),
        st.sampled_from([("M1", 1), ("M2", 1), ("M3", 1), ("M4", 1), ("M4", 2), ("M4", 7)]),
        st.lists(st.text(ALPHABET, min_size=1, max_size=longest), min_size=1, max_size=8),
        st.sampled_from(smoothing),
    )


def likelihood(model, string):
    return exp(model.score(string).log_likelihood)


def all_strings(length):
    return map("".join, product(ALPHABET, repeat=length))


@pytest.mark.parametrize(
    ("kind", "expected", "posterior"),
    [
        ("M1", 25 / 1024, 25 / 29),
        ("M2", 3 / 16, 48 / 49),
        ("M3", 1 / 3, 256 / 259),
        ("M4", 32 / 147, 8192 / 8339),
    ],
)
def test_reference_values(kind, expected, posterior):
    working = StringModel(kind, REFERENCE, "ABCD").score("CBCB")
    assert exp(working.log_likelihood) == pytest.approx(expected, rel=1e-12)
    assert exp(working.log_null_likelihood) == pytest.approx(1 / 256, rel=1e-12)
    assert exp(working.log_posterior) == pytest.approx(posterior, rel=1e-12)


def test_smoothing_adds_to_every_count():
    assert likelihood(StringModel("M1", REFERENCE, "ABCD", smoothing=1), "D") == pytest.approx(
        1 / 20
    )


def test_a_higher_order_looks_further_back():
    strings = ["axb", "cxd"]
    assert likelihood(StringModel("M4", strings), "axd") == pytest.approx(1 / 4)
    assert likelihood(StringModel("M4", strings, order=2), "axd") == 0


def test_a_symbol_outside_the_alphabet_is_named():
    with pytest.raises(InputError, match="training set holds 'C'"):
        StringModel("M1", REFERENCE, "AB")
    with pytest.raises(InputError, match="'CAD' holds 'D'"):
        StringModel("M1", REFERENCE).score("CAD")


@given(models(), st.integers(0, 4))
def test_the_strings_of_one_length_sum_to_one(model, length):
    assert fsum(likelihood(model, s) for s in all_strings(length)) == pytest.approx(1)


@given(models(longest=40), st.text(ALPHABET, min_size=POSITION_CAP - 2, max_size=40))
def test_each_row_sums_to_one_around_the_position_cap(model, start):
    assert fsum(exp(model.log_terms([start + s])[-1]) for s in ALPHABET) == pytest.approx(1)


@settings(max_examples=25)
@given(models(), st.integers(0, 99))
def test_generated_strings_follow_the_table(model, seed):
    draws, random = 1500, Random(seed)
    seen = Counter(model.generate(random, 3) for _ in range(draws))
    for string in all_strings(3):
        expected = draws * likelihood(model, string)
        assert abs(seen[string] - expected) <= (5 * sqrt(expected) + 3 if expected else 0)


@given(models(smoothing=[0], longest=40), st.integers(0, 99))
def test_a_long_generated_string_is_one_that_the_model_allows(model, seed):
    string = model.generate(Random(seed), 80)
    assert len(string) == 80
    assert isfinite(model.score(string).log_likelihood)


@settings(max_examples=15)
@given(models(smoothing=[1e-9, 1]), st.text(ALPHABET, min_size=1, max_size=5))
def test_long_input_never_overflows(model, piece):
    working = model.score(piece * 20_000)
    assert working.log_null_likelihood == pytest.approx(-20_000 * len(piece) * log(3))
    assert isfinite(working.log_likelihood)
    assert isfinite(working.log_evidence)
    assert 0 <= exp(working.log_posterior) <= 1


@given(models(smoothing=[0], longest=40))
def test_the_steps_out_of_each_context_sum_to_one(model):
    totals = Counter()
    for step in model.steps():
        totals[step.source] += step.probability
    assert list(totals.values()) == pytest.approx([1] * len(totals))
