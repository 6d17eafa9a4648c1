"""Every way to configure the models."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from tests.support import mail
from tests.support.lessons import both_labels, errors, lesson, sandbox, score
from tests.support.programs import spamd, write_config

KINDS = ["M1", "M2", "M3", "M4"]
MIXED = [
    {"kind": "M1", "unit": "char", "zone": "text"},
    {"kind": "M3", "unit": "char", "zone": "text", "smoothing": 0.1},
    {"kind": "M4", "unit": "word", "zone": "header", "fit": "errors"},
]


def error_share(shuffled_mail, **keys):
    return errors(sandbox(shuffled_mail[:500], **keys), shuffled_mail[500:1000]) / 500


@pytest.mark.parametrize(
    ("kind", "unit", "fit"), list(product(KINDS, ["char", "word"], ["counts", "errors"]))
)
def test_each_model_learns_real_mail(shuffled_mail, kind, unit, fit):
    assert error_share(shuffled_mail, models=[{"kind": kind, "unit": unit, "fit": fit}]) < 0.2


@pytest.mark.parametrize("zone", ["header", "text", "markup", "body", "all"])
def test_each_zone_tells_something(shuffled_mail, zone):
    model = {"kind": "M4", "unit": "char", "order": 3, "zone": zone, "fit": "errors"}
    assert error_share(shuffled_mail, models=[model]) < 0.2


@pytest.mark.parametrize("combine", ["stacked", "average", "map", "ml"])
def test_each_combination_follows_the_better_models(shuffled_mail, combine):
    worst = error_share(shuffled_mail, models=MIXED[:1])
    assert error_share(shuffled_mail, models=MIXED, combine=combine) < worst / 2


def context(kind, token, at):
    return {"M1": (), "M2": at, "M3": (at, token[:at][-1:]), "M4": token[:at][-1:]}[kind]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("smoothing", [1, 0.25])
def test_one_model_against_the_uniform_null_gives_the_textbook_posterior(kind, smoothing):
    cells, rows = Counter(), Counter()
    for token in ("caba ", "cbcb ", "cacb ", "cbcc "):
        for at, letter in enumerate(token):
            cells[context(kind, token, at), letter] += 1
            rows[context(kind, token, at)] += 1
    likelihood, extra = Fraction(1), Fraction(smoothing)
    for at, letter in enumerate("cbcb "):
        row = context(kind, "cbcb ", at)
        likelihood *= (cells[row, letter] + extra) / (rows[row] + 256 * extra)
    prior = Fraction(1, 1000)
    posterior = prior * likelihood / (prior * likelihood + (1 - prior) * Fraction(1, 256**5))

    box = sandbox(
        [lesson(b"Subject: CABA CBCB CACB CBCC\n\n", "spam"), lesson(mail.ham(0), "ham")],
        models=[{"kind": kind, "unit": "char", "zone": "text", "smoothing": smoothing}],
        ham_model="uniform",
        prior=0.001,
    )
    assert score(box, b"Subject: CBCB\n\n").probability == pytest.approx(float(posterior), 1e-12)


@pytest.mark.parametrize(("ham_model", "verdict"), [("learned", "unsure"), ("uniform", "spam")])
def test_spam_lessons_suffice_only_against_the_uniform_null(ham_model, verdict):
    box = sandbox(both_labels(10)[1::2], ham_model=ham_model, models=MIXED[1:2])
    assert score(box, mail.spam(99)).verdict == verdict


def test_a_fixed_prior_moves_every_score_by_its_log_odds():
    even, low = (sandbox(both_labels(10), prior=prior) for prior in (0.5, 0.1))
    for message in (mail.ham(99), mail.spam(99)):
        gap = score(even, message).log_odds - score(low, message).log_odds
        assert gap == pytest.approx(2.1972, abs=1e-4)


def test_thresholds_decide_the_verdict():
    box = sandbox(both_labels(10), thresholds={"ham": 1e-9, "spam": 1 - 1e-9})
    assert {score(box, make(99)).verdict for make in (mail.ham, mail.spam)} == {"unsure"}


def test_changing_the_models_rebuilds_from_the_ledger(tmp_path):
    def taught(folder, **keys):
        config = write_config(folder, **keys)
        for label, make in (("ham", mail.ham), ("spam", mail.spam)):
            files = mail.write_all(tmp_path / label, map(make, range(10)))
            spamd("learn", f"--{label}", files, config=config)
        return config

    def line(config):
        return spamd("score", "--json", "-", stdin=mail.spam(99), config=config).stdout

    before = line(taught(tmp_path / "changed"))
    after = line(write_config(tmp_path / "changed", models=MIXED))
    assert before != after == line(taught(tmp_path / "fresh", models=MIXED))
