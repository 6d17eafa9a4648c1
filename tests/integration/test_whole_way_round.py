"""SMTP to Postfix, LMTP through spamd to Dovecot, Sieve, and a user with an IMAP client."""

import shutil
from contextlib import ExitStack

import pytest

from tests.integration.delivered import taken_apart
from tests.integration.tastes import CY, club
from tests.support import mail
from tests.support.daemon import Daemon
from tests.support.dovecot import Dovecot
from tests.support.postfix import Postfix
from tests.support.programs import wait_until
from tests.support.recipes import Recipe

DEE = "dee@example.org"


@pytest.fixture
def servers(tmp_path, lessons):
    recipe = Recipe("postfix/lmtp")
    shutil.copytree(lessons, tmp_path / "state")
    with ExitStack() as stack:
        dovecot = stack.enter_context(Dovecot())
        keys = recipe.spamd_keys(dovecot.lmtp_socket)
        daemon = stack.enter_context(Daemon(tmp_path, maildir=dovecot.maildir, **keys))
        yield stack.enter_context(Postfix(recipe, mailboxes=None)), daemon, dovecot


def folders_holding(dovecot, user, message):
    return [
        folder
        for folder in ("INBOX", "Junk")
        for stored in dovecot.messages(user, folder)
        if taken_apart(stored).original == message
    ]


def test_a_move_to_junk_sends_the_next_such_mail_there_for_that_user_alone(servers):
    postfix, daemon, dovecot = servers

    def lands_in(message):
        postfix.send(message, to=[DEE, CY])
        wait_until(lambda: not postfix.holds_mail())
        return [folders_holding(dovecot, user, message) for user in (DEE, CY)]

    assert lands_in(mail.spam(100)) == [["Junk"], ["Junk"]]
    first = club(100)
    assert lands_in(first) == [["INBOX"], ["INBOX"]]

    with dovecot.imap(DEE) as client:
        client.move_newest("INBOX", "Junk")
    wait_until(lambda: daemon.score(first, DEE)["verdict"] == "spam", what="the lesson")

    similar = first.replace(b"<100.", b"<101.") + b"See you at the next round\r\n"
    assert lands_in(similar) == [["Junk"], ["INBOX"]]
    assert lands_in(mail.ham(100)) == [["INBOX"], ["INBOX"]]
