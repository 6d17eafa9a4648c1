"""What `reject_above` means, on every listener."""

from spamd.labels import Score, Verdict

REJECTION = "550 5.7.1 Message rejected as spam"


def is_rejected(score: Score | None, reject_above: float | None) -> bool:
    # Only spam is: a filter with too few lessons is `unsure` whatever its probability.
    if score is None or reject_above is None:
        return False
    return score.verdict is Verdict.SPAM and score.probability > reject_above
