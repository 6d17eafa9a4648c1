import json
import os
import random
import subprocess
import sys

import pytest

from spamd.models.bayes import logistic
from tests.support.mail import ham, spam
from tests.support.programs import spamd, write_config


def mixed(count):
    return [("spam", spam(n)) if n % 3 == 0 else ("ham", ham(n)) for n in range(count)]


def write_corpus(folder, mail):
    (folder / "data").mkdir(parents=True)
    for number, (_, message) in enumerate(mail):
        (folder / "data" / str(number)).write_bytes(message)
    (folder / "index").write_text("".join(f"{m[0]} data/{n}\n" for n, m in enumerate(mail)))
    return folder


@pytest.fixture
def small(tmp_path):
    return write_corpus(tmp_path / "corpus", mixed(45))


@pytest.fixture
def scores(tmp_path):
    def run(*arguments, **options):
        spamd("eval", *arguments, "--scores", tmp_path / "scores", **options)
        lines = (tmp_path / "scores").read_text().splitlines()
        return [(label, float(log_odds)) for label, log_odds in map(str.split, lines)]

    return run


def test_each_message_is_scored_before_it_is_learned(tmp_path, scores):
    as_spam = scores(write_corpus(tmp_path / "a", [*mixed(12), ("spam", spam(99))]))
    as_ham = scores(write_corpus(tmp_path / "b", [*mixed(12), ("ham", spam(99))]))
    assert [log_odds for _, log_odds in as_spam] == [log_odds for _, log_odds in as_ham]
    assert as_spam[0][1] == 0
    assert as_spam[-1][1] > 0


def test_it_neither_reads_nor_touches_the_live_state(tmp_path, small, scores):
    config = write_config(tmp_path / "site")
    before = scores(small, config=config)
    assert not (tmp_path / "site" / "state").exists()
    spamd("learn", "--spam", small / "data", config=config)
    assert scores(small, config=config) == before


def test_it_scores_as_the_live_engine_would(tmp_path, scores):
    mail = [("spam", spam(1)), ("ham", ham(1)), ("spam", spam(2)), ("spam", spam(3))]
    corpus, config = write_corpus(tmp_path / "corpus", mail), write_config(tmp_path / "site")
    for number, (label, _) in enumerate(mail[:-1]):
        spamd("learn", f"--{label}", corpus / "data" / str(number), config=config)
    live = json.loads(spamd("score", "--json", corpus / "data/3", config=config).stdout)
    assert logistic(scores(corpus)[-1][1]) == pytest.approx(live["probability"], abs=1e-4)


def test_the_figures_are_those_of_the_scores(small, scores):
    errors = sum((log_odds > 0) != (label == "spam") for label, log_odds in scores(small))
    result = json.loads(spamd("eval", "--json", small).stdout)
    assert (result["all"]["ham"], result["all"]["spam"], result["all"]["errors"]) == (
        30,
        15,
        errors,
    )
    assert result["after_1000"] is None
    [row] = [line for line in spamd("eval", small).stdout.splitlines() if "(1-ROCA)%" in line]
    assert row.split()[-1] == f"{result['all']['one_minus_roca_percent']:.4f}"


def test_with_feedback_on_errors_only_mistakes_follow_the_first_thousand(tmp_path):
    mail = [*mixed(1020), ("spam", ham(2000)), ("ham", spam(2001))]
    done = spamd("eval", "--json", "--feedback", "errors", write_corpus(tmp_path / "corpus", mail))
    result = json.loads(done.stdout)
    warm = result["after_1000"]
    assert (warm["ham"] + warm["spam"], warm["errors"], result["lessons"]) == (22, 2, 1002)


def test_a_shuffle_is_that_of_pythons_generator(tmp_path, small, scores):
    mail = mixed(45)
    random.Random(0).shuffle(mail)
    assert scores(small, "--shuffle", 0) == scores(write_corpus(tmp_path / "shuffled", mail))


def test_bad_files_are_named_and_the_rest_is_replayed(small):
    (small / "data/3").unlink()
    (small / "data/4").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    done = spamd("eval", "--json", small, expect=1)
    assert json.loads(done.stdout)["messages"] == 43
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == [
        str(small / "data/3"),
        str(small / "data/4"),
    ]


def test_a_maildir_is_replayed_by_date_beside_the_other_filter(tmp_path, scores):
    maildir = tmp_path / "Maildir"
    folders = [".Junk", ".", ".Trash", ".Archive", ".Sent", ".Junk", "."]
    for age, folder in enumerate(folders):
        make, points = (spam, 9) if folder == ".Junk" else (ham, 1)
        for part in ("cur", "new", "tmp"):
            (maildir / folder / part).mkdir(parents=True, exist_ok=True)
        path = maildir / folder / "cur" / f"{age}.host:2,S"
        path.write_bytes(make(age, fields=f"X-Spam-Status: No, score={points} required=5.0\n"))
        os.utime(path, (1e9 - age, 1e9 - age))
    assert [label for label, _ in scores(maildir)] == ["ham", "spam", "ham", "ham", "spam"]
    lines = [line.split() for line in spamd("eval", maildir).stdout.splitlines()]
    heading = lines.index(["On", "the", "same", "5", "messages", "spamd", "SpamAssassin"])
    assert lines[heading + 1][-1] == "0.0000"


def test_one_class_still_gets_figures_and_a_report(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", [("ham", ham(1))])
    assert "both spam and ham" in spamd("eval", corpus, "--report", tmp_path / "page").stdout
    assert "0 mistakes in 1 message<" in (tmp_path / "page").read_text()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing"], "No such file"),
        (["corpus/data"], "has no file `index`"),
        (["corpus/data/1"], "line 1: expected `spam PATH`"),
        (["corpus", "--report", "missing/page.html"], "missing/page.html: there is no folder"),
    ],
)
def test_bad_input_gets_one_line(small, arguments, complaint):
    [line] = spamd("eval", *arguments, cwd=small.parent, expect=1).stderr.splitlines()
    assert complaint in line


def test_a_missing_matplotlib_is_named_before_any_work(tmp_path):
    script = "import sys; sys.modules['matplotlib'] = None; import spamd.cli.main as m; m.main()"
    arguments = ["eval", tmp_path / "missing", "--report", tmp_path / "page"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    [line] = done.stderr.splitlines()
    assert "`plots` extra" in line
    assert done.returncode == 1
