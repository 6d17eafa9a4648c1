"""What a replay adds up to: its figures, a threshold to suggest, and other filters beside ours."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from spamd.labels import Label, Verdict
from spamd.models.bayes import logit
from spamd.reports import metrics
from spamd.reports.metrics import Floats, Truth
from spamd.reports.replay import WARM_UP, Feedback, Trial
from spamd.settings.keys import Thresholds

THRESHOLDS_TO_TRY = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999)
LOSE_ONE_HAM_IN = 1000


def columns(trials: Sequence[Trial]) -> tuple[Truth, Floats]:
    """The truth and our log odds, as the metrics take them."""
    is_spam = np.array([trial.label is Label.SPAM for trial in trials])
    return is_spam, np.array([trial.score.log_odds for trial in trials])


class Ranking(NamedTuple):
    """The figures that depend only on the order of the scores, so that any filter has them."""

    one_minus_roca_percent: float
    missed_spam_percent_at_1_ham_in_1000: float
    missed_spam_percent_at_1_ham_in_100: float

    @classmethod
    def of(cls, is_spam: Truth, scores: Floats) -> Self:
        return cls(
            metrics.ranking_error_percent(is_spam, scores),
            metrics.missed_spam_percent(is_spam, scores, one_ham_in=1000),
            metrics.missed_spam_percent(is_spam, scores, one_ham_in=100),
        )


class Figures(NamedTuple):
    ham: int
    spam: int
    ranking: Ranking | None  # needs both classes
    errors: int
    ham_called_spam: int
    spam_called_ham: int
    unsure: int
    log_loss: float
    calibration_error: float

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        is_spam, log_odds = columns(trials)
        calls = Counter((trial.label, trial.score.verdict) for trial in trials)
        return cls(
            ham=int(np.sum(~is_spam)),
            spam=int(np.sum(is_spam)),
            ranking=Ranking.of(is_spam, log_odds) if metrics.has_both(is_spam) else None,
            errors=int(metrics.mistakes(is_spam, log_odds).sum()),
            ham_called_spam=calls[Label.HAM, Verdict.SPAM],
            spam_called_ham=calls[Label.SPAM, Verdict.HAM],
            unsure=sum(calls[label, Verdict.UNSURE] for label in Label),
            log_loss=metrics.log_loss(is_spam, log_odds),
            calibration_error=metrics.calibration_error(is_spam, log_odds),
        )

    def as_json(self) -> dict[str, Any]:
        figures = self._asdict()
        ranking = figures.pop("ranking")
        return figures | (ranking._asdict() if ranking else dict.fromkeys(Ranking._fields))


class Comparison(NamedTuple):
    """Our scores and another filter's, on just the messages that carry its score."""

    name: str
    is_spam: Truth
    ours: Floats
    theirs: Floats

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "messages": len(self.is_spam),
            "ours": Ranking.of(self.is_spam, self.ours)._asdict(),
            "theirs": Ranking.of(self.is_spam, self.theirs)._asdict(),
        }


class Cut(NamedTuple):
    """What a spam threshold would have done."""

    threshold: float
    ham_lost: int
    spam_missed: int


class Evaluation:
    """The results of a replay of at least one message."""

    def __init__(
        self, source: str, trials: Sequence[Trial], feedback: Feedback, thresholds: Thresholds
    ) -> None:
        self.source = source
        self.trials = trials
        self.feedback = feedback
        self.thresholds = thresholds
        self.lessons = sum(trial.learned for trial in trials)
        self.overall = Figures.of(trials)
        self.warm = Figures.of(trials[WARM_UP:]) if trials[WARM_UP:] else None
        # Advice is for a filter that has learned, so it skips the warm-up if enough remains.
        skip = WARM_UP if self.warm and self.warm.ham >= LOSE_ONE_HAM_IN else 0
        self.settled = trials[skip:]
        self.settled_figures = Figures.of(self.settled)

    def cuts(self) -> list[Cut]:
        is_spam, log_odds = columns(self.settled)
        cuts = []
        for threshold in sorted({*THRESHOLDS_TO_TRY, self.thresholds.spam}):
            if threshold >= self.thresholds.ham:
                junked = log_odds >= logit(threshold)
                lost, missed = np.sum(junked & ~is_spam), np.sum(~junked & is_spam)
                cuts.append(Cut(threshold, int(lost), int(missed)))
        return cuts

    def suggestion(self) -> Cut | None:
        """The threshold that misses the least spam and loses at most one ham in 1,000.

        With too little ham to show so low a rate, it never lies below the configured one.
        """
        if not self.settled_figures.ranking:
            return None
        allowed = self.settled_figures.ham // LOSE_ONE_HAM_IN
        floor = 0 if allowed else self.thresholds.spam
        safe = [cut for cut in self.cuts() if cut.ham_lost <= allowed and cut.threshold >= floor]
        return min(
            safe,
            key=lambda cut: (
                cut.spam_missed,
                cut.ham_lost,
                abs(cut.threshold - self.thresholds.spam),
            ),
            default=None,
        )

    def worst_mistakes(self, label: Label, count: int) -> list[Trial]:
        """The messages with this label that the engine was most sure were the other."""
        wrong = [trial for trial in self.trials if trial.mistake and trial.label is label]
        return sorted(wrong, key=lambda trial: -abs(trial.score.log_odds))[:count]

    def comparisons(self) -> list[Comparison]:
        comparisons = []
        for name in sorted({name for trial in self.trials for name in trial.others}):
            shared = [trial for trial in self.trials if name in trial.others]
            is_spam, ours = columns(shared)
            if metrics.has_both(is_spam):
                theirs = np.array([trial.others[name] for trial in shared])
                comparisons.append(Comparison(name, is_spam, ours, theirs))
        return comparisons

    def as_json(self) -> dict[str, Any]:
        suggestion = self.suggestion()
        return {
            "messages": len(self.trials),
            "feedback": self.feedback,
            "lessons": self.lessons,
            "all": self.overall.as_json(),
            f"after_{WARM_UP}": self.warm.as_json() if self.warm else None,
            "suggested_threshold": suggestion.threshold if suggestion else None,
            "other_filters": [comparison.as_json() for comparison in self.comparisons()],
        }
