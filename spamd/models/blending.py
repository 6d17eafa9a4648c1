"""Makes one probability of several models' scores: by stacking, averaging or choosing."""

from array import array
from collections.abc import Sequence
from math import log, sqrt
from operator import mul
from typing import NamedTuple

from spamd.models import regression
from spamd.models.bayes import log_sum_exp, posterior

# What we believe before any sample. Across the margin of weights trained on errors, the log odds
# run from about -6.5 to 6.5; beside such weights, counts have to earn their place.
SLOPE = 6.5
SLOPE_SPREAD = 0.4
BIAS_SPREAD = 0.25
LOOSE_SPREAD = 5.0


class Expert(NamedTuple):
    """A linear rule from the models' scores to log odds."""

    log_share: float  # its posterior among the experts
    weights: list[float]
    bias: float

    def log_odds(self, scores: Sequence[float]) -> float:
        return self.bias + sum(map(mul, self.weights, scores))

    def weakened(self, share: float) -> "Expert":
        return self._replace(weights=[weight * share for weight in self.weights])


def blend(experts: Sequence[Expert], scores: Sequence[float]) -> float:
    """The log odds of the experts' posterior-weighted prediction."""
    if len(experts) == 1:
        return experts[0].log_odds(scores)
    opinions = [(expert.log_share, expert.log_odds(scores)) for expert in experts]
    spam, ham = (
        log_sum_exp(share - log_sum_exp((0, sign * odds)) for share, odds in opinions)
        for sign in (-1, 1)
    )
    return spam - ham


def sample_of(scores: Sequence[float], spam: bool) -> bytes:
    """The scores that a lesson got before it was learned, as `regression.fit` takes them."""
    return array("d", [value if spam else -value for value in (*scores, 1)]).tobytes()


def fit_experts(
    combine: str, trust: Sequence[int], samples: bytes, last: Sequence[Expert]
) -> list[Expert]:
    """`trust` is each model's share of the say before any sample, and 0 if it is fitted by counts.

    `last` is the previous fit, if there was one. It only speeds the search.
    """
    if combine == "stacked":
        means, spreads = _beliefs(trust)
        start = [*last[0].weights, last[0].bias] if last else means
        *weights, bias = regression.fit(samples, means, spreads, start)[0]
        return [Expert(0, weights, bias)]

    size = len(trust)
    fits = [_fit_alone(samples, number, trust) for number in range(size)]
    # The order in the config is the prior: each model is half as likely as the one before.
    belief = posterior([-log(2) * n for n in range(size)], [fit[1] for fit in fits])
    shares = dict(enumerate(belief.log_posteriors))
    if combine != "average":
        shares = {belief.map_choice if combine == "map" else belief.ml_choice: 0}
    return [
        Expert(share, [fits[n][0][0] * (other == n) for other in range(size)], fits[n][0][1])
        for n, share in shares.items()
    ]


def _fit_alone(samples: bytes, number: int, trust: Sequence[int]) -> tuple[list[float], float]:
    rows, width = array("d", samples), len(trust) + 1
    pairs = array("d", bytes(16 * (len(rows) // width)))
    pairs[0::2], pairs[1::2] = rows[number::width], rows[width - 1 :: width]
    means, spreads = _beliefs([trust[number]])
    return regression.fit(pairs.tobytes(), means, spreads, means)


def _beliefs(trust: Sequence[int]) -> tuple[list[float], list[float]]:
    """The mean and spread of each weight's prior, and last the bias's."""
    size, trained = len(trust), sum(map(bool, trust))
    if not trained:
        return [SLOPE / size] * size + [0], [LOOSE_SPREAD] * (size + 1)
    means = [SLOPE * share / sum(trust) for share in trust]
    return [*means, 0], [SLOPE_SPREAD / sqrt(trained)] * size + [BIAS_SPREAD]
