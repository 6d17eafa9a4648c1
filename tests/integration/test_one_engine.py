"""Every interface calls the one engine."""

import json

import pytest

from tests.integration.interfaces import INTERFACES, Interfaces
from tests.integration.tastes import ANA, CY, club
from tests.support import mail
from tests.support.corpora import labelled
from tests.support.odd_mail import FORGED, ODD
from tests.support.programs import wait_until
from tests.support.spamc_client import spamc


@pytest.fixture(scope="module")
def site(tmp_path_factory, lessons):
    with Interfaces(tmp_path_factory.mktemp("site"), lessons, trusted=["127.0.0.1"]) as site:
        yield site


def assert_one_probability(site, folder, messages, user):
    lines = site.daemon.run("score", "--json", "--user", user, mail.write_all(folder, messages))
    expected = [[round(json.loads(line)["probability"], 4)] for line in lines.stdout.splitlines()]
    assert sum(0.001 < probability < 0.999 for [probability] in expected) >= 3
    for via in INTERFACES:
        assert [site.carry(via, one, user).probabilities for one in messages] == expected, via


@pytest.mark.parametrize("user", [ANA, CY])
def test_the_same_bytes_get_the_same_probability_everywhere(site, tmp_path, user):
    mixed = [mail.about(f"{mail.WORK} {mail.SALES}", number, "b.example") for number in range(5)]
    odd = [message for name, message in ODD.items() if name != "t3 no header"]
    assert_one_probability(site, tmp_path / "mail", [club(100), FORGED, *mixed, *odd], user)


def test_so_does_real_mail(site, tmp_path, corpus):
    paths = [path for _, path in labelled(corpus("spamassassin"))[::60]]
    texts = (path.read_bytes() for path in paths)
    texts = (text.partition(b"\n")[2] if text.startswith(b"From ") else text for text in texts)
    messages = [b"\r\n".join([*text.splitlines(), b""]) for text in texts]
    assert_one_probability(site, tmp_path / "mail", messages, CY)


def test_a_lesson_by_tell_counts_everywhere_until_it_is_forgotten(site):
    message, user = mail.ham(200), "dee@example.org"

    def tell(what):
        return spamc(site.ports["spamc"], "-u", user, "-L", what, message=message).stdout

    def probabilities():
        return [site.carry(via, message, user).probabilities[0] for via in INTERFACES]

    assert max(probabilities()) < 0.5
    assert b"successfully" in tell("spam")
    assert b"already" in tell("spam")
    wait_until(lambda: min(probabilities()) > 0.5)
    assert b"successfully" in tell("forget")
    wait_until(lambda: max(probabilities()) < 0.5)
