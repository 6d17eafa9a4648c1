"""An evaluation in words and tables, which the terminal and the page both show."""

from collections.abc import Iterator

from spamd.message.inert import inert
from spamd.reports.evaluation import LOSE_ONE_HAM_IN, Comparison, Evaluation, Figures, Ranking
from spamd.reports.replay import WARM_UP, Feedback
from spamd.reports.wording import counted, part_of

Rows = list[tuple[str, ...]]  # the first holds the headings

RANKING_NAMES = (
    "Ranking error, (1-ROCA)%",
    "Spam missed at 0.1% ham lost",
    "Spam missed at 1% ham lost",
)


def introduction(evaluation: Evaluation) -> str:
    text = (
        f"Replayed {counted(len(evaluation.trials), 'message')} of {inert(evaluation.source)} "
        "from empty, scoring each before its label was known."
    )
    if evaluation.feedback is Feedback.ERRORS:
        text += (
            f" After the first {WARM_UP:,}, only mistakes were learned: "
            f"{counted(evaluation.lessons, 'lesson')} in all."
        )
    return text


def figure_rows(evaluation: Evaluation) -> Rows:
    names = (
        *("", "Ham", "Spam", *RANKING_NAMES, "Errors at 0.5"),
        *(f"Ham called spam at {evaluation.thresholds.spam:g}", "Spam called ham", "Called unsure"),
        *("Log loss", "Calibration error"),
    )
    columns = [names, ("All mail", *_figures(evaluation.overall))]
    if evaluation.warm:
        columns.append((f"After {WARM_UP:,}", *_figures(evaluation.warm)))
    return list(zip(*columns, strict=True))


def comparison_rows(comparison: Comparison) -> Rows:
    name, is_spam, ours, theirs = comparison
    return [
        (f"On the same {counted(len(is_spam), 'message')}", "spamd", name),
        *zip(
            RANKING_NAMES, *(_ranking(Ranking.of(is_spam, s)) for s in (ours, theirs)), strict=True
        ),
    ]


def advice(evaluation: Evaluation) -> str:
    figures, cut = evaluation.settled_figures, evaluation.suggestion()
    if not figures.ranking:
        return "It takes both spam and ham to judge the ranking and to suggest a threshold."
    if not cut:
        return (
            f"No threshold kept lost ham to 1 in {LOSE_ONE_HAM_IN:,}. "
            "Look for wrong labels among the worst mistakes."
        )
    now = evaluation.thresholds.spam
    text = (
        f"Suggested spam threshold: {cut.threshold:g} "
        f"({'as it is now' if cut.threshold == now else f'now {now:g}'}). "
        f"It would have junked {cut.ham_lost:,} of {figures.ham:,} ham "
        f"and let {cut.spam_missed:,} of {figures.spam:,} spam through."
    )
    if figures.ham < LOSE_ONE_HAM_IN:
        text += f" With under {LOSE_ONE_HAM_IN:,} ham to go by, this is a rough guide."
    return text


def _ranking(ranking: Ranking | None) -> tuple[str, ...]:
    if ranking is None:
        return ("n/a",) * len(RANKING_NAMES)
    error, *missed = ranking
    return f"{error:.4f}", *(f"{percent:.2f}%" for percent in missed)


def _figures(figures: Figures) -> Iterator[str]:
    total = figures.ham + figures.spam
    yield f"{figures.ham:,}"
    yield f"{figures.spam:,}"
    yield from _ranking(figures.ranking)
    yield part_of(figures.errors, total)
    yield part_of(figures.ham_called_spam, figures.ham)
    yield part_of(figures.spam_called_ham, figures.spam)
    yield part_of(figures.unsure, total)
    yield f"{figures.log_loss:.4f}"
    yield f"{figures.calibration_error:.4f}"
