import json
import re

import pytest

from tests.support.mail import SALES, WORK, spam
from tests.support.programs import spamd
from tests.support.taught import ANA, HOBBY, taught_site, teach

CY = "cy@example.org"


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    config = taught_site(tmp_path_factory.mktemp("site"))
    teach(config, "ham", [spam(3) + b"biopsy oncologist\r\n"], CY)
    return config


def tokens(config, *arguments):
    done = spamd("tokens", "--json", *arguments, config=config)
    return {token["text"]: token for token in map(json.loads, done.stdout.splitlines())}


def test_a_word_is_looked_up_whatever_its_case(config):
    found = tokens(config, "JACKPOT", "agenda", "From:offers", "xylophone")
    assert list(found) == ["jackpot", "agenda", "from:offers", "xylophone"]
    assert found["jackpot"]["log_odds"] > 0 > found["agenda"]["log_odds"]
    assert [found["from:offers"][key] for key in ("zone", "spam_count")] == ["header", 20]
    assert found["xylophone"]["spam_count"] == found["xylophone"]["ham_count"] == 0


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("\uff4aackpot", ["jackpot"]),
        ("j\u0430ck\u200bpot", ["jackpot"]),
        ("10:30", ["10", "30"]),
        ("ftp://jackpot", ["ftp", "jackpot"]),
        ("Subject:", ["subject:"]),
    ],
)
def test_a_word_is_read_as_it_would_be_in_mail(config, typed, words):
    assert sorted(tokens(config, typed)) == words


def test_a_users_own_part_is_shown(config):
    assert tokens(config, "--user", CY, "biopsy")["biopsy"]["user_log_odds"] < 0
    assert tokens(config, "biopsy")["biopsy"]["user_log_odds"] == 0
    assert "Personal" in spamd("tokens", "--user", CY, "biopsy", config=config).stdout


def test_the_strongest_come_first_on_each_side(config):
    every = tokens(config, "--count", 1000)
    assert all(every[word]["log_odds"] > 0 for word in SALES.split()[:3])
    assert all(every[word]["log_odds"] < 0 for word in WORK.split()[:3])
    weights = sorted(token["log_odds"] for token in every.values())
    top = [token["log_odds"] for token in tokens(config, "--count", 2).values()]
    assert top == [weights[-1], weights[-2], weights[0], weights[1]]
    text = spamd("tokens", config=config).stdout
    assert re.findall(r"^Points to \w+", text, re.MULTILINE) == ["Points to spam", "Points to ham"]


@pytest.mark.parametrize(
    ("who", "shown", "hidden"),
    [
        ((), "jackpot", f"{HOBBY} biopsy oncologist"),
        (("--user", ANA), "regatta", "biopsy oncologist jackpot"),
        (("--user", CY), "biopsy", f"{HOBBY} agenda"),
    ],
)
def test_a_list_holds_nobody_elses_words(config, who, shown, hidden):
    listed = " ".join(tokens(config, *who, "--count", 10_000))
    assert shown in listed
    assert [word for word in hidden.split() if word in listed] == []


def test_with_nothing_to_show_it_says_so(config):
    assert "no words yet" in spamd("tokens", "--user", "new@example.org", config=config).stdout
    assert "holds no word" in spamd("tokens", "!!!", config=config, expect=1).stderr
