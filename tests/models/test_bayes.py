from math import exp, inf, log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.models.bayes import log_sum_exp, logistic, logit, posterior


def observe(priors, likelihoods):
    return posterior(*([log(p) if p else -inf for p in ps] for ps in (priors, likelihoods)))


@pytest.mark.parametrize(
    ("priors", "likelihoods", "expected"),
    [
        pytest.param([0.5, 0.5], [0.8, 0.2], [0.8, 0.2], id="even priors"),
        pytest.param([0.01, 0.99], [1, 1 / 8], [8 / 107, 99 / 107], id="two-headed coin, 3 heads"),
        pytest.param([0.01, 0.99], [1, 1 / 64], [64 / 163, 99 / 163], id="and 6 heads"),
        pytest.param([0.4, 0.6], [0.75, 0.25], [2 / 3, 1 / 3], id="an orange from two boxes"),
        pytest.param([0.2] * 5, [1, 0, 1, 1, 0], [1 / 3, 0, 1 / 3, 1 / 3, 0], id="all or nothing"),
    ],
)
def test_posterior(priors, likelihoods, expected):
    assert observe(priors, likelihoods).probabilities == pytest.approx(expected)


def test_the_evidence_is_the_total_probability():
    assert exp(observe([0.4, 0.6], [0.75, 0.25]).log_evidence) == pytest.approx(0.45)


def test_after_one_positive_test_map_says_healthy_and_ml_says_ill():
    ill, healthy = 0, 1
    result = observe([0.008, 0.992], [0.98, 1 - 0.97])
    assert result.probabilities[ill] == pytest.approx(0.2085, abs=5e-5)
    assert (result.map_choice, result.ml_choice) == (healthy, ill)


@pytest.mark.parametrize(("limes", "next_is_lime"), [(0, 0.5), (1, 0.65), (2, 0.7308), (3, 0.7961)])
def test_the_prediction_weighs_every_bag(limes, next_is_lime):
    bags = [0, 0.25, 0.5, 0.75, 1]
    result = observe([0.1, 0.2, 0.4, 0.2, 0.1], [share**limes for share in bags])
    assert result.predict(bags) == pytest.approx(next_is_lime, abs=5e-5)


def test_a_hypothesis_that_is_ruled_out_predicts_nothing():
    assert observe([0.5, 0.5], [0, 1]).predict([-inf, 3.0]) == 3.0


def test_an_impossible_observation_is_an_error():
    with pytest.raises(ValueError, match="no hypothesis"):
        observe([1, 0], [0, 1])


@given(st.lists(st.floats(-1e12, 0) | st.just(-inf), max_size=8), st.floats(-1e12, 0))
def test_posteriors_sum_to_one_however_small_the_likelihoods(others, possible):
    count = len(others) + 1
    result = posterior([-log(count)] * count, [possible, *others])
    assert sum(result.probabilities) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    ("values", "expected"),
    [([], -inf), ([-inf, -inf], -inf), ([-inf, 2], 2), ([1e4, 1e4], 1e4 + log(2)), ([inf, 0], inf)],
)
def test_log_sum_exp(values, expected):
    assert log_sum_exp(values) == pytest.approx(expected)


@given(st.floats(0, 1))
def test_logistic_undoes_logit(probability):
    assert logistic(logit(probability)) == pytest.approx(probability)


def test_logistic_never_overflows():
    assert [logistic(x) for x in (-inf, -1e9, 0, 1e9, inf)] == [0, 0, 0.5, 1, 1]
