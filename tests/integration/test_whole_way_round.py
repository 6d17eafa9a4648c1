"""SMTP to a mail server, spamd, Dovecot with Sieve, and a user with an IMAP client."""

import shutil
from contextlib import ExitStack
from functools import partial

import pytest

from tests.integration.delivered import taken_apart
from tests.integration.tastes import CY, club
from tests.support import mail
from tests.support.daemon import Daemon
from tests.support.dovecot import Dovecot
from tests.support.exim import Exim
from tests.support.postfix import Postfix
from tests.support.programs import wait_until
from tests.support.recipes import Recipe

DEE = "dee@example.org"


@pytest.fixture
def servers(name, tmp_path, lessons):
    recipe = Recipe(name)
    shutil.copytree(lessons, tmp_path / "state")
    with ExitStack() as stack:
        dovecot = stack.enter_context(Dovecot())
        keys = recipe.spamd_keys(dovecot.lmtp_socket)
        daemon = stack.enter_context(Daemon(tmp_path, maildir=dovecot.maildir, **keys))
        server = (Exim if name == "exim" else Postfix)(recipe, dovecot.lmtp_address)
        yield stack.enter_context(server), daemon, dovecot


def folders_holding(dovecot, user, message):
    return [
        folder
        for folder in ("INBOX", "Junk")
        for stored in dovecot.messages(user, folder)
        if taken_apart(stored).original == message
    ]


@pytest.mark.parametrize("name", ["postfix/lmtp", "postfix/milter", "exim"])
def test_a_move_to_junk_sends_the_next_such_mail_there_for_that_user_alone(servers):
    server, daemon, dovecot = servers

    def lands_in(user, message):
        server.send(message, to=[user])
        return wait_until(lambda: folders_holding(dovecot, user, message))

    first = club(100)
    similar = first.replace(b"<100.", b"<101.") + b"See you at the next round\r\n"
    assert lands_in(CY, mail.spam(100)) == ["Junk"]
    assert lands_in(DEE, first) == ["INBOX"]

    with dovecot.imap(DEE) as client:
        client.move_newest("INBOX", "Junk")
    wait_until(lambda: daemon.score(first, DEE)["verdict"] == "spam", what="the lesson")

    assert lands_in(DEE, similar) == ["Junk"]
    assert lands_in(CY, similar) == ["INBOX"]
    assert lands_in(DEE, mail.ham(100)) == ["INBOX"]


@pytest.mark.parametrize("name", ["postfix/lmtp"])
def test_postfix_is_offered_only_what_dovecot_can_take(servers):
    postfix, _, dovecot = servers
    message = mail.message("Grüße", "Bis später")
    options = ["BODY=8BITMIME", "RET=HDRS", "ENVID=abc"], ["NOTIFY=FAILURE"]
    with postfix.client() as client:
        client.sendmail("", [CY, DEE], message, *options)
    for user in (CY, DEE):
        assert len(wait_until(partial(folders_holding, dovecot, user, message))) == 1
