from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.models.bayes import logit
from spamd.reports import metrics

few_values = st.lists(st.integers(-4, 4), min_size=1, max_size=30)


def run(ham, spam):
    return np.array([False] * len(ham) + [True] * len(spam)), np.array([*ham, *spam], dtype=float)


@given(few_values, few_values)
def test_the_ranking_error_counts_pairs_and_ties_count_half(ham, spam):
    wrong = sum((h > s) + (h == s) / 2 for h in ham for s in spam)
    expected = 100 * wrong / (len(ham) * len(spam))
    assert metrics.ranking_error_percent(*run(ham, spam)) == pytest.approx(expected)


@given(few_values, few_values)
def test_the_area_under_the_curve_is_the_ranking_error(ham, spam):
    lost, missed = metrics.roc_curve(*run(ham, spam))
    area = np.sum(np.diff(lost) * (missed[1:] + missed[:-1]) / 2)
    assert 100 * area == pytest.approx(metrics.ranking_error_percent(*run(ham, spam)), abs=1e-9)


@pytest.mark.parametrize(("one_ham_in", "missed"), [(10_000, 75), (1000, 50), (100, 25)])
def test_missed_spam_falls_as_more_ham_may_be_lost(one_ham_in, missed):
    scores = run(range(1000), [500, 998, 999, 2000])
    assert metrics.missed_spam_percent(*scores, one_ham_in) == missed


def test_even_odds_pass_as_ham():
    wrong = metrics.mistakes(*run([-1, 0, 1], [-1, 0, 1]))
    assert wrong.tolist() == [False, False, True, True, True, False]


def test_log_loss_is_natural_and_survives_certainty():
    assert metrics.log_loss(*run([0], [logit(0.25)])) == pytest.approx((log(2) + log(4)) / 2)
    assert metrics.log_loss(*run([1e6], [1e6])) == pytest.approx(5e5)


@pytest.mark.parametrize(
    ("ham", "spam", "error"),
    [
        ([0.25] * 3, [0.25], 0),
        ([0.95], [0.95], 0.45),
        ([0.05, 0.05, 0.05], [0.85], (3 * 0.05 + 0.15) / 4),
        ([0], [1], 0),
    ],
)
def test_calibration_error(ham, spam, error):
    scores = run(list(map(logit, ham)), list(map(logit, spam)))
    assert metrics.calibration_error(*scores) == pytest.approx(error)
