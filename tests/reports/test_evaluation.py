import pytest

from spamd.labels import Label, Score, Verdict
from spamd.models.bayes import logit
from spamd.reports import evaluation_text
from spamd.reports.evaluation import Evaluation
from spamd.reports.heading import Heading
from spamd.reports.replay import Feedback, Trial
from spamd.settings.keys import Thresholds

DEFAULTS = Thresholds()


def trial(label, probability, **others):
    verdict = "spam" if probability >= 0.9 else "ham" if probability <= 0.2 else "unsure"
    score = Score(Verdict(verdict), probability, logit(probability))
    mistake = Heading("", "") if (probability > 0.5) != (label == "spam") else None
    return Trial("path", Label(label), score, True, mistake, others)


def evaluate(ham=(), spam=(), first=(), thresholds=DEFAULTS):
    trials = [*first, *(trial("ham", p) for p in ham), *(trial("spam", p) for p in spam)]
    return Evaluation("mail", trials, Feedback.ALL, thresholds)


def test_figures_count_errors_and_verdicts():
    figures = evaluate(ham=[0.1, 0.6, 0.95], spam=[0.1, 0.15, 0.3, 0.99]).overall
    assert (figures.ham, figures.spam, figures.errors) == (3, 4, 5)
    assert (figures.ham_called_spam, figures.spam_called_ham, figures.unsure) == (1, 2, 2)


def test_the_first_thousand_stay_out_of_the_second_column_and_the_advice():
    evaluation = evaluate(first=[trial("ham", 0.99999)] * 1000, ham=[0.1] * 1000, spam=[0.75])
    assert (evaluation.overall.errors, evaluation.warm.errors) == (1000, 0)
    assert evaluation.suggestion() == (0.7, 0, 0)


@pytest.mark.parametrize(
    ("ham", "spam", "threshold"),
    [
        pytest.param([0.1] * 1000, [0.99], 0.9, id="nothing to gain"),
        pytest.param([0.1] * 999 + [0.99], [0.6], 0.5, id="one ham in 1,000 may go"),
        pytest.param([0.1] * 998 + [0.96] * 2, [0.6], 0.98, id="two may not"),
        pytest.param([0.1] * 50, [0.6], 0.9, id="too little ham to go lower"),
    ],
)
def test_the_suggested_threshold(ham, spam, threshold):
    evaluation = evaluate(ham, spam)
    assert evaluation.suggestion().threshold == threshold
    assert f"threshold: {threshold} " in evaluation_text.advice(evaluation)


def test_a_suggestion_never_lies_below_the_ham_threshold():
    evaluation = evaluate([0.1] * 1000, [0.6, 0.85], thresholds=Thresholds(ham=0.75))
    assert evaluation.suggestion().threshold == 0.8


@pytest.mark.parametrize(
    ("ham", "spam", "advice"),
    [([0.1], [], "both spam and ham"), ([0.999999], [0.6], "wrong labels")],
)
def test_without_a_suggestion_the_advice_says_why(ham, spam, advice):
    evaluation = evaluate(ham, spam)
    assert evaluation.as_json()["suggested_threshold"] is None
    assert advice in evaluation_text.advice(evaluation)


def test_the_surest_mistakes_come_first():
    evaluation = evaluate(spam=[0.4, 0.01, 0.99, 0.2])
    assert [t.score.probability for t in evaluation.worst_mistakes(Label.SPAM, 2)] == [0.01, 0.2]


def test_another_filter_is_compared_on_the_same_messages():
    shared = [trial("ham", 0.1, rspamd=6, SpamAssassin=1), trial("spam", 0.9, rspamd=2)]
    [comparison] = evaluate(first=shared, ham=[0.99]).as_json()["other_filters"]
    assert (comparison["name"], comparison["messages"]) == ("rspamd", 2)
    assert [comparison[who]["one_minus_roca_percent"] for who in ("ours", "theirs")] == [0, 100]
