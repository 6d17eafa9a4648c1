import json
import re
import stat

import pytest

from tests.support.mail import ham, message, spam
from tests.support.programs import spamd, write_config
from tests.support.taught import ANA, hostile, newsletter, taught_site, teach
from tests.support.terminal import in_terminal

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
MIXED = message("casino agenda", "jackpot minutes lottery budget winner patch")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return taught_site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "mixed.eml").write_bytes(MIXED)
    return tmp_path / "mixed.eml"


def explained(config, *arguments, **options):
    return json.loads(spamd("explain", "--json", *arguments, config=config, **options).stdout)


@pytest.mark.parametrize("count", [0, 2, 1000])
def test_json_extends_that_of_score_and_adds_up(config, mixed, count):
    score = json.loads(spamd("score", "--json", "--user", ANA, mixed, config=config).stdout)
    result = explained(config, "--user", ANA, "--count", count, mixed)
    assert {key: result[key] for key in score} == pytest.approx(score)
    assert min(count, 4) <= len(result["tokens"]) <= 2 * count
    evidence = pytest.approx(result["log_odds"] - result["prior_log_odds"], abs=1e-6)
    assert sum(t["log_odds"] for t in result["tokens"]) + result["rest_log_odds"] == evidence
    assert sum(model["log_odds"] for model in result["models"]) == evidence


def test_words_stand_on_the_side_that_they_were_learned_for(config, mixed):
    text = spamd("explain", mixed, config=config).stdout
    for_spam, for_ham = text.split("Points to spam")[1].split("Points to ham")
    assert re.search(r"^jackpot +text +\+\d\.\d\d +\d+% +[1-9]\d* +0$", for_spam, re.MULTILINE)
    assert re.search(r"^minutes +text +-\d\.\d\d +\d+% +0 +[1-9]\d*$", for_ham, re.MULTILINE)
    assert "Subject  casino agenda" in text


def test_the_users_part_is_set_apart(tmp_path):
    config = taught_site(tmp_path)
    teach(config, "ham", map(newsletter, range(10, 30)))  # so that Ana differs from the site
    teach(config, "spam", map(newsletter, range(3, 6)), ANA)
    text = spamd("explain", "--user", ANA, "-", config=config, stdin=newsletter(9)).stdout
    assert text.startswith("Spam: ")
    assert re.search(rf"What {ANA} has taught .* \+\d", text)
    assert "has taught" not in spamd("explain", "-", config=config, stdin=newsletter(9)).stdout


def test_before_any_lesson_it_says_what_to_do(mixed):
    text = spamd("explain", mixed).stdout
    assert text.startswith("Unsure: 50% chance of spam")
    assert "Teach it some of each" in " ".join(text.split())


def test_it_says_why_a_high_chance_is_only_unsure(tmp_path):
    config = write_config(tmp_path)
    teach(config, "spam", map(spam, range(200)))
    teach(config, "ham", [ham(0)])
    just_below = explained(config, "-", stdin=spam(300))["probability"] ** 1.1
    write_config(tmp_path, thresholds={"spam": just_below})
    text = " ".join(spamd("explain", "-", config=config, stdin=spam(300)).stdout.split())
    assert text.startswith("Unsure: ")
    assert "With so little ham, it takes more than" in text


def test_colour_is_only_for_a_terminal_that_wants_it(config, mixed):
    arguments = ("explain", "--config", config, mixed)
    coloured, plain = in_terminal(*arguments), in_terminal(*arguments, NO_COLOR="1")
    assert coloured != plain == COLOUR.sub("", coloured)
    assert "\x1b" not in spamd(*arguments).stdout


@pytest.mark.parametrize("columns", [32, 50, 70])
def test_it_fits_a_narrow_window(config, mixed, columns):
    text = in_terminal("explain", "--config", config, mixed, columns=columns, NO_COLOR="1")
    assert max(map(len, text.splitlines())) <= columns
    assert re.search(r"^jackpot .*\+\d\.\d\d", text, re.MULTILINE)


def test_it_keeps_to_ascii_where_the_terminal_does(config, tmp_path):
    (tmp_path / "mail").write_bytes(message("日本語", "jackpot lottery"))
    text = in_terminal("explain", "--config", config, tmp_path / "mail", PYTHONIOENCODING="ascii")
    assert text.isascii()
    assert "#" in text


def test_hostile_mail_stays_inert_in_a_terminal(tmp_path):
    config, path = write_config(tmp_path), tmp_path / "hostile.eml"
    path.write_bytes(hostile("x"))
    teach(config, "spam", [hostile("x")])
    teach(config, "ham", [ham(1)])
    for arguments in (("tokens",), ("explain", path)):
        text = COLOUR.sub("", in_terminal(*arguments, "--config", config, "--count", 500))
        assert all(line.isprintable() for line in text.split("\n"))
        assert "onerror" in text
    assert "[/bold][link=x]:smile:" in "".join(text.split())


def test_a_page_is_for_its_owner_alone_even_over_an_older_file(config, mixed, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("old")
    page.chmod(0o644)
    spamd("explain", "--html", page, mixed, config=config)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert ">jackpot</mark>" in page.read_text()


def test_a_message_of_an_mbox_goes_by_its_number(config, tmp_path):
    mbox = tmp_path / "mbox"
    mbox.write_bytes(
        b"".join(b"From x Fri Jan  1 10:00:00 2027\n" + m + b"\n" for m in (ham(70), spam(70)))
    )
    result = explained(config, f"{mbox}:2")
    assert (result["path"], result["log_odds"] > 0) == (f"{mbox}:2", True)
    assert f"such as {mbox}:1" in spamd("explain", mbox, config=config, expect=1).stderr
    assert "no message there" in spamd("explain", f"{mbox}:3", config=config, expect=1).stderr


@pytest.mark.parametrize("name", ["missing", "picture"])
def test_what_is_not_mail_gets_one_line(config, tmp_path, name):
    (tmp_path / "picture").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    [line] = spamd("explain", tmp_path / name, config=config, expect=1).stderr.splitlines()
    assert line.startswith(f"spamd: {tmp_path / name}: ")
