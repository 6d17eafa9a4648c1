import json
import smtplib

import pytest

from spamd.labels import Source
from tests.support.daemon import Daemon
from tests.support.mail import message, spam
from tests.support.programs import free_port, spamd, wait_until, write_config
from tests.support.taught import ANA, taught_site, teach

OFFER = spam(70, sender="deal@offers.example")
OFFER_ID = "<70.deal@offers.example>"


@pytest.fixture
def maildir(tmp_path):
    for folder in (".", ".Junk"):
        for part in ("cur", "new", "tmp"):
            (tmp_path / "mail" / ANA / folder / part).mkdir(parents=True)
    return tmp_path / "mail" / ANA


@pytest.fixture
def config(tmp_path, maildir):
    return taught_site(tmp_path, maildir=maildir.with_name("{address}"))


def why(config, *arguments, **options):
    return spamd("why", "--user", ANA, *arguments, config=config, **options)


@pytest.mark.parametrize("more", [b"", OFFER[-40:] * 4000], ids=["short", "long"])
def test_it_tells_of_the_delivery_the_rescue_and_today(tmp_path, config, maildir, more):
    offer, port = OFFER + more, free_port()
    keys = {
        "maildir": maildir.with_name("{address}"),
        "smtp": {"listen": f"127.0.0.1:{port}", "deliver": "maildir"},
        "thresholds": {"spam": 0.6},
    }

    def story():
        return json.loads(why(config, "--json", OFFER_ID).stdout)

    with Daemon(tmp_path, workers=1, **keys) as daemon:
        score = daemon.score(offer, ANA)
        with smtplib.SMTP("127.0.0.1", port, "client.example") as client:
            client.sendmail("bo@example.net", [ANA], offer)
        delivery = wait_until(lambda: story()["delivery"])
        assert delivery["log_odds"] == pytest.approx(score["log_odds"])
        assert (story()["folders"], story()["lessons"]) == (["Junk"], [])

        [stored] = maildir.glob(".Junk/new/*")
        stored.rename(maildir / "cur" / f"{stored.name}:2,S")
        wait_until(lambda: story()["lessons"])
    assert story()["log_odds"] < delivery["log_odds"]
    text = " ".join(why(config, OFFER_ID).stdout.split())
    assert "Delivered As spam (" in text
    assert "Learned Ham, on " in text
    assert "because the user moved it If it came today: " in text


@pytest.mark.parametrize("given", [OFFER_ID, OFFER_ID.strip("<>"), f"Message-ID: {OFFER_ID}"])
def test_without_a_record_the_messages_own_field_speaks(config, maildir, given):
    (maildir / ".Junk/cur/1:2,").write_bytes(b"X-Spam-Verdict: unsure\r\n" + OFFER)
    text = why(config, given).stdout
    assert "As unsure, says its X-Spam-Verdict field" in text
    assert "No lesson" in text


def test_copies_are_one_message_and_another_body_is_another(config, maildir):
    (maildir / "cur/1:2,ST").write_bytes(OFFER)
    (maildir / ".Junk/cur/2:2,S").write_bytes(OFFER)
    (maildir / "cur/3:2,S").write_bytes(OFFER + b"sent through a list\r\n")
    (maildir / "cur/4:2,S").write_bytes(message("Re", "no", fields=f"In-Reply-To: {OFFER_ID}\n"))
    teach(config, "spam", [OFFER], source=Source.TRAIN_DIR)
    stories = map(json.loads, why(config, "--json", OFFER_ID).stdout.splitlines())
    found = {
        (*sorted(story["folders"]),): [(x["user"], x["label"]) for x in story["lessons"]]
        for story in stories
    }
    assert found == {("INBOX", "Junk"): [(None, "spam")], ("INBOX",): []}


def test_a_message_that_is_not_found_gets_one_line(config, maildir):
    (maildir / "cur/1:2,S").write_bytes(b"\0\1\2")
    [line] = why(config, OFFER_ID, expect=1).stderr.splitlines()
    assert f"has the Message-ID {OFFER_ID}; 1 file could not be read" in line


def test_a_folders_name_stays_inert(config, maildir):
    folder = maildir / ".Offers\x1b[2J"
    (maildir / ".Junk").rename(folder)
    (folder / "cur/1:2,S").write_bytes(OFFER)
    assert r"Offers\x1b[2J" in why(config, OFFER_ID).stdout


def test_it_needs_a_mailbox(tmp_path):
    assert "needs `maildir`" in why(write_config(tmp_path), OFFER_ID, expect=78).stderr
    config = write_config(tmp_path, maildir=tmp_path / "{address}")
    assert "has no mailbox" in why(config, OFFER_ID, expect=1).stderr
