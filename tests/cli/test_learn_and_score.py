import json
from math import exp

import pytest

from tests.support import mail
from tests.support.maildirs import Maildir
from tests.support.programs import spamd, write_config
from tests.support.taught import ANA, taught_site


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return taught_site(tmp_path_factory.mktemp("site"))


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_line_for_each_message_in_the_order_given(config, tmp_path):
    mbox = tmp_path / "box"
    mbox.write_bytes(
        b"".join(
            b"From x Fri Jan  1 10:00:00 2027\n" + m + b"\n" for m in [mail.spam(70), mail.ham(70)]
        )
    )
    folder = mail.write_all(tmp_path / "folder", [mail.ham(71)])
    found = lines(spamd("score", "--json", mbox, "-", folder, stdin=mail.spam(71), config=config))
    assert [(line["path"], line["verdict"]) for line in found] == [
        (f"{mbox}:1", "spam"),
        (f"{mbox}:2", "ham"),
        ("-", "spam"),
        (f"{folder}/00000.eml", "ham"),
    ]
    for line in found:
        assert line["probability"] == pytest.approx(1 / (1 + exp(-line["log_odds"])))


def test_a_maildir_learned_as_ham_leaves_out_its_junk_and_trash(tmp_path):
    box = Maildir(tmp_path / "Maildir")
    for number, folder in enumerate(["", ".Archive", ".Junk", ".Trash"]):
        box.put(folder, mail.ham(number))
    assert spamd("learn", "--ham", box.path).stdout == "Ham for the site: 2 learned.\n"
    assert spamd("learn", "--ham", box.path / ".Junk").stdout == "Ham for the site: 1 learned.\n"


@pytest.mark.parametrize("command", [["score"], ["learn", "--ham"], ["forget"]])
def test_one_bad_file_does_not_stop_a_batch(tmp_path, command):
    folder = mail.write_all(tmp_path / "in", [b"\x89PNG\r\n\x1a\n", mail.ham(1)])
    done = spamd(*command, tmp_path / "gone\x1b[2J", folder, expect=1)
    assert done.stderr.splitlines() == [
        f"spamd: {tmp_path}/gone\\x1b[2J: No such file or directory",
        f"spamd: {folder}/00000.eml: not mail: it does not start with a header "
        "(From:, Subject: and so on)",
    ]
    assert "00001.eml" in done.stdout or ": 1 " in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["score", "--config", "/nowhere.yaml", "-"], "cannot read the config /nowhere.yaml"),
        (["score", "--user", "../x", "-"], "is not the address of one user"),
        (["learn", "-"], "either --spam or --ham"),
        (["score"], "Missing argument"),
        (["lern"], "No such command"),
    ],
)
def test_a_mistake_gives_one_line(arguments, complaint):
    done = spamd(*arguments, expect=None)
    [line] = done.stderr.splitlines()
    assert done.returncode
    assert complaint in line


def test_learn_relabel_and_forget_say_what_they_did(tmp_path):
    config = write_config(tmp_path)

    def said(*arguments):
        return spamd(*arguments, "--user", ANA, "-", stdin=mail.ham(0), config=config).stdout

    assert said("learn", "--spam") == f"Spam for {ANA}: 1 learned.\n"
    assert said("learn", "--spam") == f"Spam for {ANA}: 1 already known.\n"
    assert said("learn", "--ham") == f"Ham for {ANA}: 1 relabelled.\n"
    status = json.loads(spamd("status", "--json", config=config).stdout)
    assert (status["spam_lessons"], status["ham_lessons"], status["daemon"]) == (0, 1, None)
    assert "until it has learned some spam" in spamd("status", config=config).stdout
    assert said("forget") == f"For {ANA}: 1 forgotten.\n"
    assert said("forget") == f"For {ANA}: 1 had no lesson.\n"


def test_scoring_from_empty_is_unsure_and_writes_nothing(tmp_path):
    config = write_config(tmp_path)
    assert spamd("score", "-", stdin=mail.spam(0), config=config).stdout == "0.5000 unsure -\n"
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("name", ["spamassassin", "modern", "formats"])
def test_every_message_of_each_corpus_gets_a_score(config, corpus, name):
    paths = sorted(corpus(name).rglob("*.eml")) or sorted((corpus(name) / "data").iterdir())
    found = lines(spamd("score", "--json", *paths, config=config))
    assert [line["path"] for line in found] == list(map(str, paths))
    assert all(0 < line["probability"] < 1 for line in found)
