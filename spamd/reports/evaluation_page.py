"""An evaluation as one self-contained page."""

from spamd.labels import Label
from spamd.reports import evaluation_text, plots
from spamd.reports.evaluation import Evaluation, columns
from spamd.reports.pages import render

MISTAKES_SHOWN = 10


def evaluation_page(evaluation: Evaluation) -> str:
    is_spam, log_odds = columns(evaluation.trials)
    return render(
        "evaluation.html",
        evaluation=evaluation,
        introduction=evaluation_text.introduction(evaluation),
        advice=evaluation_text.advice(evaluation),
        figures=evaluation_text.figure_rows(evaluation),
        roc=plots.roc(is_spam, [("spamd", log_odds)]) if evaluation.overall.ranking else None,
        calibration=plots.calibration(is_spam, log_odds),
        learning_curve=plots.learning_curve(is_spam, log_odds),
        histogram=plots.histogram(is_spam, log_odds, evaluation.thresholds.spam),
        comparisons=[
            (
                other.name,
                evaluation_text.comparison_rows(other),
                plots.roc(other.is_spam, [("spamd", other.ours), (other.name, other.theirs)]),
            )
            for other in evaluation.comparisons()
        ],
        mistakes={
            "Ham taken for spam": evaluation.worst_mistakes(Label.HAM, MISTAKES_SHOWN),
            "Spam taken for ham": evaluation.worst_mistakes(Label.SPAM, MISTAKES_SHOWN),
        },
    )
