"""What a lesson does to the ledger and the tables, and what taking it back undoes."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.engine import learner
from spamd.engine.fitting import summed_site
from spamd.engine.scorer import Scorer
from spamd.engine.trainer import Trainer
from spamd.labels import SITE, Outcome, Source
from spamd.settings import settings_from
from spamd.store.fits import Fits
from spamd.store.tables import TableFiles
from tests.support import mail
from tests.support.lessons import ANA, BO, again, both_labels, lesson, sandbox, score, verdicts

MOVE, KEPT = Source.MOVE, Source.KEPT
EVERY_FIT = [
    {"kind": "M4", "unit": "char", "order": 2, "fit": "errors"},
    {"kind": "M3", "unit": "char", "zone": "text"},
    {"kind": "M1", "unit": "word", "zone": "header"},
]


def tables(box):
    return bytes(box._site().body)


@pytest.mark.parametrize(
    ("first", "then", "outcome"),
    [
        (("spam", MOVE, 1), ("spam", MOVE, 2), Outcome.KNOWN),
        (("spam", MOVE, 1), ("ham", MOVE, 2), Outcome.RELABELLED),
        (("spam", MOVE, 2), ("ham", MOVE, 1), Outcome.OUTRANKED),  # a move noticed late
        (("spam", MOVE, 1), ("ham", KEPT, 2), Outcome.OUTRANKED),
        (("ham", KEPT, 2), ("spam", MOVE, 1), Outcome.RELABELLED),
        (("spam", MOVE, 1), (None, MOVE, 2), Outcome.FORGOTTEN),
        ((None, MOVE, 1), (None, MOVE, 2), Outcome.UNKNOWN),
        ((None, MOVE, 1), ("ham", KEPT, 2), Outcome.OUTRANKED),
        ((None, MOVE, 2), ("ham", MOVE, 1), Outcome.OUTRANKED),
        ((None, MOVE, 1), ("ham", MOVE, 2), Outcome.LEARNED),
    ],
)
def test_the_latest_explicit_act_wins(first, then, outcome):
    acts = [lesson(mail.ham(0), label, ANA, source, when) for label, source, when in (first, then)]
    assert sandbox(acts[:1]).learn(acts[1:]) == [outcome]


def test_saying_so_makes_an_inferred_lesson_explicit():
    acts = [("ham", KEPT), ("ham", MOVE), ("spam", Source.FILED)]
    outcomes = sandbox().learn([lesson(mail.ham(0), label, ANA, source) for label, source in acts])
    assert outcomes == [Outcome.LEARNED, Outcome.KNOWN, Outcome.OUTRANKED]


def test_learning_twice_equals_learning_once():
    lessons = both_labels(20)
    box = sandbox(lessons, models=EVERY_FIT)
    before = tables(box), score(box, mail.spam(99))
    assert set(box.learn(again(lessons))) == {Outcome.KNOWN}
    assert (tables(box), score(box, mail.spam(99))) == before


@pytest.mark.parametrize("user", [SITE, ANA])
def test_forgetting_leaves_the_tables_exactly_as_they_were(user):
    box = sandbox(both_labels(40), models=EVERY_FIT)
    before, judged = tables(box), score(box, mail.ham(100), user)
    more = [*both_labels(3, user, start=100), lesson(mail.ham(200), "spam", user)]
    for each in more:
        box.learn([each])
    assert tables(box) != before
    box.learn(again(more, label=None))
    assert tables(box) == before
    assert score(box, mail.ham(100), user).log_odds == pytest.approx(judged.log_odds, abs=1e-3)


@pytest.mark.parametrize("between", [0, 50], ids=["the latest", "among others"])
def test_after_forgetting_verdicts_agree_with_never_having_learned(shuffled_mail, between):
    first, unwanted, others = (
        shuffled_mail[:2500],
        shuffled_mail[2500:2550],
        shuffled_mail[2550:][:between],
    )
    never, forgot = sandbox(first), sandbox(first)
    never.learn(others)
    forgot.learn([*unwanted[:25], *others, *unwanted[25:]])
    forgot.learn(again(unwanted, label=None))
    rest = shuffled_mail[2600:]
    agreeing = sum(
        a == b for a, b in zip(verdicts(never, rest), verdicts(forgot, rest), strict=True)
    )
    assert agreeing / len(rest) >= 0.999


def test_forgetting_a_folder_also_undoes_the_shuffle_that_it_set_off():
    box, folder = sandbox(both_labels(40)), [lesson(mail.ham(n), "spam") for n in range(100, 130)]
    before = tables(box)
    box.learn(folder)
    box.learn(again(folder, label=None))
    assert tables(box) == before


def test_a_large_site_trains_again_when_much_is_forgotten_at_once(monkeypatch):
    monkeypatch.setattr(learner, "RETRACED_LESSONS", 10)
    first, later = both_labels(40), both_labels(20, start=200)
    wrong = [lesson(mail.ham(n), "spam") for n in range(100, 105)]
    box = sandbox([*first, *wrong, *later])
    box.learn(again(wrong, label=None))
    assert tables(box) == tables(sandbox([*first, *later]))


def test_all_the_spam_and_then_all_the_ham_is_the_same_as_the_other_way_round():
    lessons = both_labels(30)
    one, other = sandbox(lessons[::2]), sandbox(lessons[1::2])
    one.learn(lessons[1::2])
    other.learn(lessons[::2])
    assert tables(one) == tables(other)


acts = st.tuples(
    st.integers(0, 11), st.sampled_from(["ham", "spam", None]), st.sampled_from([SITE, ANA, BO])
)


@settings(max_examples=15)
@given(st.lists(st.lists(acts, max_size=12), max_size=6))
def test_the_tables_are_always_the_sum_of_the_ledger(tmp_path_factory, batches):
    keys = {"models": EVERY_FIT, "limits": {"user_lessons": 6, "site_lessons": 14}}
    config = settings_from({"state_dir": "state", **keys}, tmp_path_factory.mktemp("sum"))
    trainer = Trainer(config)
    trainer.apply(both_labels(2, start=50))
    for batch in batches:
        trainer.apply([lesson((mail.ham, mail.spam)[n % 2](n), *rest) for n, *rest in batch])
    site = Scorer(config)._site()
    summed = summed_site(site.summary, trainer.ledger, Fits(trainer.database))
    assert bytes(summed.body) == bytes(TableFiles(config.state_dir).map_site().body)
    totals = trainer.ledger.totals()
    assert sum(each.spam + each.ham for each in totals) == len(trainer.ledger.after(0)) <= 14
    trainer.close()


@pytest.mark.parametrize(
    "limits", [{"user_lessons": 6}, {"site_lessons": 6}, {"user_bytes": 2500}, {"site_bytes": 2500}]
)
def test_over_a_cap_the_oldest_of_the_commoner_label_expire(tmp_path, limits):
    trainer = Trainer(settings_from({"state_dir": str(tmp_path), "limits": limits}))
    spam = lesson(mail.spam(0), "spam", ANA, when=time.time() - 1000)
    ham = [lesson(mail.ham(n), "ham", ANA) for n in range(20)]
    for each in (spam, *ham):
        trainer.apply([each])
    kept = [record.digest for record, _ in trainer.ledger.excerpts(ANA)]
    assert 3 <= len(kept) <= 8
    assert kept == [each.digest for each in (*ham[::-1][: len(kept) - 1], spam)]


@pytest.mark.parametrize("user", [SITE, ANA])
def test_a_snapshot_keeps_its_scores_while_the_scorer_follows_lessons(tmp_path, user):
    config, message = settings_from({"state_dir": str(tmp_path)}), mail.ham(99)
    trainer, scorer = Trainer(config), Scorer(config)
    trainer.apply(both_labels(20))
    trainer.apply([lesson(mail.ham(30), "spam", ANA)])
    before, snapshot = score(scorer, message, user), scorer.snapshot(user)
    trainer.apply([lesson(message, "spam", user)])
    trainer.close()
    assert score(snapshot, message, user) == before != score(scorer, message, user)
