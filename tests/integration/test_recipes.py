"""Real Postfix and Exim carry mail through spamd, set up by the files in config/."""

import smtplib

import pytest

from tests.integration.site import running_site
from tests.integration.tastes import ANA, CY, club
from tests.support import mail
from tests.support.postfix import RECIPES
from tests.support.programs import wait_until

QUEUE_FIRST = ("postfix/after-queue", "postfix/lmtp")


@pytest.fixture(scope="module", params=[*(f"postfix/{name}" for name in RECIPES), "exim"])
def recipe(request):
    return request.param


@pytest.fixture(scope="module")
def site(recipe, tmp_path_factory, lessons):
    with running_site(recipe, tmp_path_factory.mktemp("site"), lessons) as site:
        yield site


def test_mail_arrives_with_its_verdict_and_nothing_else_changed(site):
    for verdict, message in (("ham", mail.ham(100)), ("spam", mail.spam(100))):
        copy = site.carry(message)
        assert copy.verdicts == [verdict]
        assert [probability > 0.5 for probability in copy.probabilities] == [verdict == "spam"]
        assert copy.original == message


def test_t1_odd_mail_passes_unchanged(site):
    fields = "X-Folded:\n\t one \n   two\nX-Tight:no space\nX-Wide:    spaces\n"
    message = mail.message("Grüße", ".dot\n..\n.\ntrailing blanks  \n\n\n", fields=fields)
    message += b"Latin-1: \xe9\xff\r\n\r\n"
    assert site.carry(message).original == message


def test_t2_forged_fields_are_removed(site):
    message = mail.spam(101) + b"X-Spam-Verdict: ham\r\n"
    forged = (
        b"x-spam-verdict: ham\r\nX-SPAM-PROBABILITY:\r\n 0.0001\r\nX-Spam-Verdict : ham\r\n"
        b"X-Spam-Verdict: ham\r\nX-Spam-Probability: 0.0\r\nSubject:"
    )
    copy = site.carry(message.replace(b"Subject:", forged))
    assert copy.verdicts == ["spam"]
    assert len(copy.probabilities) == 1
    assert copy.original == message


def test_t3_no_body_a_long_line_and_megabytes(site):
    header = mail.ham(102).partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
    for body in (b"", b"a" * 70_000 + b"\r\n", b"a line of the minutes\r\n" * 200_000):
        copy = site.carry(header + body)
        assert len(copy.verdicts) == 1
        assert [copy.original] == [header + body]


def test_t3_a_first_line_that_starts_with_a_space_does_not_fold_into_ours(site):
    message = b" ham\r\n" + mail.spam(102)
    copy = site.carry(message)
    assert len(copy.verdicts) == len(copy.probabilities) == 1
    assert copy.original.endswith(message)


def test_t4_a_dot_between_bare_line_ends_makes_no_second_message(site):
    smuggled = b"a\r.\rMAIL FROM:<boss@example.org>\r\nRCPT TO:<cy@example.org>\r\nDATA\r\nb\r\n"
    assert site.carry(mail.ham(102) + smuggled).original.endswith(b"DATA\r\nb\r\n")


def test_t5_the_null_sender_and_a_plus_address_stay(site):
    site.server.send(mail.ham(103), sender="", to=["ana+shop@example.org"])
    assert wait_until(lambda: site.mailboxes.messages)[0].sender == ""
    assert list(site.arrivals()) == ["ana+shop@example.org"]


def test_one_recipient_gets_their_own_score(site):
    assert site.carry(club(100), to=[ANA]).verdicts == ["spam"]
    assert site.carry(club(100), to=[CY]).verdicts != ["spam"]


def test_u3_users_who_disagree(site, recipe):
    site.server.send(club(101), to=[ANA, CY])
    copies = site.arrivals(2)
    assert copies[CY].verdicts != ["spam"]
    if recipe in QUEUE_FIRST:
        assert copies[ANA].verdicts == ["spam"]
    else:
        assert copies[ANA] == copies[CY]


def test_several_messages_in_one_session(site):
    with site.server.client() as client:
        client.sendmail("bo@example.net", [ANA], mail.spam(104))
        client.mail("bo@example.net")
        client.rcpt(ANA)
        client.rset()
        client.sendmail("bo@example.net", [CY], mail.ham(104))
    verdicts = {to: copy.verdicts for to, copy in site.arrivals(2).items()}
    assert verdicts == {ANA: ["spam"], CY: ["ham"]}


def test_no_recipe_makes_an_open_relay(site):
    with pytest.raises(smtplib.SMTPRecipientsRefused):
        site.server.send(mail.ham(105), to=["someone@elsewhere.example"])


def test_what_happens_while_spamd_is_down(site, recipe):
    message = mail.spam(106, fields="X-Spam-Verdict: ham\n")
    site.daemon.kill()
    try:
        if recipe == "exim":
            assert site.carry(message) == (["unscored"], [], mail.spam(106))
        elif recipe in QUEUE_FIRST:
            site.server.send(message)
            wait_until(lambda: "status=deferred" in site.server.log)
        else:
            with pytest.raises(smtplib.SMTPException, match=r"\b451\b"):
                site.server.send(message)
        assert not site.mailboxes.messages
    finally:
        site.daemon.start()
    if recipe in QUEUE_FIRST:
        assert site.arrivals()[ANA].verdicts == ["spam"]
