"""What only some recipes do."""

import shutil
import smtplib

import pytest

from tests.integration.delivered import taken_apart
from tests.integration.site import Site, running_site
from tests.integration.tastes import ANA, CY, club
from tests.support import mail
from tests.support.daemon import Daemon
from tests.support.exim import Exim
from tests.support.next_hop import NextHop
from tests.support.programs import wait_until
from tests.support.recipes import Recipe


@pytest.mark.parametrize("recipe", ["postfix/before-queue", "postfix/milter", "exim"])
def test_reject_above_refuses_spam_while_the_sender_waits(recipe, tmp_path, lessons):
    with running_site(recipe, tmp_path, lessons, reject=True) as site:
        with pytest.raises(smtplib.SMTPDataError, match="spam") as refusal:
            site.server.send(mail.spam(0))
        assert refusal.value.smtp_code == 550
        assert site.carry(mail.ham(100)).verdicts == ["ham"]


@pytest.mark.parametrize("recipe", ["postfix/after-queue", "postfix/lmtp"])
def test_after_the_queue_aliases_get_their_owners_score(recipe, tmp_path, lessons):
    assert "reject_above" not in Recipe(recipe).text("spamd.yaml")
    with running_site(recipe, tmp_path, lessons) as site:
        site.server.send(club(100), to=["sales@example.org"])
        assert site.arrivals()[ANA].verdicts == ["spam"]


@pytest.mark.parametrize("recipe", ["postfix/before-queue", "postfix/after-queue"])
def test_t5_dsn_options_and_the_clients_address_pass_the_proxy(recipe, tmp_path, lessons):
    with running_site(recipe, tmp_path, lessons) as site:
        with site.server.client() as client:
            client.docmd("XCLIENT", "ADDR=192.0.2.7 NAME=far.example")
            client.ehlo()
            options = ["RET=HDRS", "ENVID=abc"], ["NOTIFY=NEVER", "ORCPT=rfc822;a@example.org"]
            client.sendmail("bo@example.net", [ANA], mail.ham(100), *options)
        words = b" ".join(wait_until(lambda: site.mailboxes.messages)[0].commands).decode().split()
        assert {*options[0], *options[1]} <= set(words)
        wait_until(lambda: "orig_client=far.example[192.0.2.7]" in site.server.log)


def test_t7_over_lmtp_only_the_refused_recipient_is_tried_again(tmp_path, lessons):
    with running_site("postfix/lmtp", tmp_path, lessons) as site:
        site.mailboxes.script[f"end {CY}"] = ["452 4.2.2 Mailbox is full"]
        everyone = [ANA, CY, "dee@example.org"]
        site.server.send(club(100), to=everyone)
        wait_until(lambda: "Mailbox is full" in site.server.log and not site.server.holds_mail())
        assert sorted(site.arrivals(3)) == everyone


def test_exim_can_deliver_through_the_lmtp_listener(tmp_path, lessons):
    recipe = Recipe("postfix/lmtp")
    shutil.copytree(lessons, tmp_path / "state")
    with (
        NextHop(lmtp=True) as mailboxes,
        Daemon(tmp_path, **recipe.spamd_keys(mailboxes.address)) as daemon,
        Exim(recipe, f"127.0.0.1:{recipe.ports[10024]}") as exim,
    ):
        exim.send(club(100), to=[ANA, CY])
        copies = Site(exim, daemon, mailboxes).arrivals(2)
        assert [copies[user].verdicts == ["spam"] for user in (ANA, CY)] == [True, False]


def test_exim_can_defer_while_spamd_is_down(tmp_path, lessons):
    with running_site("exim", tmp_path, lessons, defer=True) as site:
        assert site.carry(mail.ham(100)).verdicts == ["ham"]
        site.daemon.kill()
        with pytest.raises(smtplib.SMTPDataError) as refusal:
            site.server.send(mail.ham(100))
        assert refusal.value.smtp_code == 451


def test_the_milter_scores_the_clients_address_but_adds_no_field_for_it(tmp_path, lessons):
    message = mail.about(f"{mail.WORK} {mail.SALES}", 1, "b.example")
    received = b"Received: from client.example.net (far.example [11.2.3.4]) by mx.example.org\r\n"
    far = mail.write_all(tmp_path / "far", [received + mail.spam(n) for n in range(100, 110)])
    with running_site("postfix/milter", tmp_path, lessons) as site:
        site.daemon.run("learn", "--spam", far)
        with site.server.client() as client:
            # Postfix is only told this address. Nothing connects to it.
            assert client.docmd("XCLIENT", "ADDR=11.2.3.4 NAME=far.example")[0] == 220
            client.ehlo()
            client.sendmail("bo@example.net", [ANA], message)
        stored = wait_until(lambda: site.mailboxes.messages)[0].data
        expected = site.daemon.score(received + message, ANA)["probability"]
        assert taken_apart(stored)[1:] == ([round(expected, 4)], message)
        assert stored.count(b"Received:") == 1
        assert expected > site.daemon.score(message, ANA)["probability"]
