"""How good a run of scores was. Each function takes the truth, then the scores in its order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Truth = NDArray[np.bool_]  # true for spam
Floats = NDArray[np.float64]

CALIBRATION_BINS = 10


class Calibration(NamedTuple):
    """The tenths of the probability scale that hold any message."""

    messages: NDArray[np.intp]
    claimed: Floats  # the mean probability
    observed: Floats  # the share that was spam


def has_both(is_spam: Truth) -> bool:
    """Whether there is spam and ham, without which there is no ranking to judge."""
    return bool(is_spam.any() and not is_spam.all())


def ranking_error_percent(is_spam: Truth, scores: Floats) -> float:
    """(1-ROCA)%: how often a ham outscores a spam, over all such pairs. A tie counts half."""
    ham, spam = np.sort(scores[~is_spam]), scores[is_spam]
    half_wins = ham.searchsorted(spam, "left").sum() + ham.searchsorted(spam, "right").sum()
    return 100 - 50 * int(half_wins) / (len(ham) * len(spam))


def missed_spam_percent(is_spam: Truth, scores: Floats, one_ham_in: int) -> float:
    """The spam that passes the lowest threshold which loses at most one ham in so many."""
    ham = np.sort(scores[~is_spam])
    threshold = ham[-1 - len(ham) // one_ham_in]
    return 100 * float(np.mean(scores[is_spam] <= threshold))


def roc_curve(is_spam: Truth, scores: Floats) -> tuple[Floats, Floats]:
    """The shares of ham lost and of spam missed, at every threshold from the highest down."""
    thresholds = np.unique(scores)[::-1]

    def share_caught(values: Floats) -> Floats:
        return np.append(0, 1 - np.sort(values).searchsorted(thresholds) / len(values))

    return share_caught(scores[~is_spam]), 1 - share_caught(scores[is_spam])


def mistakes(is_spam: Truth, log_odds: Floats) -> Truth:
    """Which messages were on the wrong side of 0.5. Exactly 0.5 lets a message pass as ham."""
    return np.not_equal(log_odds > 0, is_spam)


def log_loss(is_spam: Truth, log_odds: Floats) -> float:
    """The mean of minus the natural log of the probability that the truth was given."""
    return float(np.logaddexp(0, np.where(is_spam, -log_odds, log_odds)).mean())


def calibration(is_spam: Truth, log_odds: Floats) -> Calibration:
    probabilities = np.exp(-np.logaddexp(0, -log_odds))
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    messages = np.bincount(bins)
    used = messages > 0
    return Calibration(
        messages[used],
        np.bincount(bins, probabilities)[used] / messages[used],
        np.bincount(bins, is_spam)[used] / messages[used],
    )


def calibration_error(is_spam: Truth, log_odds: Floats) -> float:
    """The expected calibration error: the gap between claim and outcome, for the mean message."""
    bins = calibration(is_spam, log_odds)
    return float(np.average(np.abs(bins.claimed - bins.observed), weights=bins.messages))
