"""Bayes' rule over any number of disjoint hypotheses, in natural logs. Log 0 is -inf."""

from collections.abc import Iterable, Sequence
from math import exp, fsum, inf, isinf, log, log1p
from typing import NamedTuple


class Posterior(NamedTuple):
    """What an observation says of each hypothesis, in the order that they were given."""

    log_evidence: float
    log_posteriors: tuple[float, ...]
    log_likelihoods: tuple[float, ...]

    @property
    def probabilities(self) -> tuple[float, ...]:
        return tuple(map(exp, self.log_posteriors))

    @property
    def map_choice(self) -> int:
        """The index of the most probable hypothesis; of equals, the first."""
        return self.log_posteriors.index(max(self.log_posteriors))

    @property
    def ml_choice(self) -> int:
        """The index of the hypothesis that best explains the observation, whatever its prior."""
        return self.log_likelihoods.index(max(self.log_likelihoods))

    def predict(self, values: Sequence[float]) -> float:
        """The mean of what each hypothesis predicts, weighted by its posterior."""
        return fsum(p * value for p, value in zip(self.probabilities, values, strict=True) if p)


def posterior(log_priors: Sequence[float], log_likelihoods: Sequence[float]) -> Posterior:
    """Bayes' rule, with the law of total probability below the line."""
    joints = [a + b for a, b in zip(log_priors, log_likelihoods, strict=True)]
    best = max(joints, default=-inf)
    if best == -inf:
        raise ValueError("no hypothesis allows this observation")
    # Taking the best out first keeps the sum at one even when the logs run into the millions.
    shifted = [joint - best for joint in joints]
    total = log_sum_exp(shifted)
    return Posterior(best + total, tuple(s - total for s in shifted), tuple(log_likelihoods))


def log_sum_exp(values: Iterable[float]) -> float:
    """The log of a sum, given the logs of its terms."""
    *others, largest = sorted(values) or [-inf]
    if isinf(largest):
        return largest
    return largest + log1p(fsum(exp(value - largest) for value in others))


def logistic(log_odds: float) -> float:
    """The probability with these log odds."""
    if log_odds >= 0:
        return 1 / (1 + exp(-log_odds))
    odds = exp(log_odds)
    return odds / (1 + odds)


def logit(probability: float) -> float:
    """The log odds of a probability; infinite at 0 and 1."""
    if probability in (0, 1):
        return inf if probability else -inf
    return log(probability) - log1p(-probability)
