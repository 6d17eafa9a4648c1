"""One message for several users: relayed, and delivered into Maildirs."""

import pytest

from tests.support.desk import SPAM, UNSURE
from tests.support.mail import ham
from tests.support.next_hop import HANG_UP
from tests.support.sender import unstamped

ANA, CY, DI = USERS = ["ana@example.org", "cy@example.org", "di@example.org"]
only_smtp = pytest.mark.parametrize("protocol", ["smtp"])
only_lmtp = pytest.mark.parametrize("protocol", ["lmtp"])


def copies(proxy):
    return [(sent.recipients, unstamped(sent.data)[1]) for sent in proxy.hop.messages]


def send_to_all(proxy):
    return [reply[:3] for reply in proxy.connect().send(ham(1), *USERS, expect="")]


@pytest.fixture
def delivering(start):
    proxy = start(listener={"deliver": "maildir"}, maildir="/unused/{user}")
    proxy.desk.mailboxes = dict.fromkeys(USERS, True)
    return proxy


@only_smtp
def test_u3_over_smtp_they_share_one_copy(proxy):
    proxy.desk.scores = {ANA: SPAM, CY: UNSURE}
    assert send_to_all(proxy) == ["250"]
    assert copies(proxy) == [(USERS, "ham")]


@only_lmtp
def test_u3_over_lmtp_each_has_their_own_score_and_reply(proxy):
    proxy.desk.scores = {CY: SPAM}
    sender = proxy.connect()
    sender.say("XFORWARD ADDR=192.0.2.1", expect=250)
    assert sender.send(ham(1), *USERS) == [f"250 2.0.0 <{user}> Saved" for user in USERS]
    assert copies(proxy) == [([ANA, DI], "ham"), ([CY], "spam")]
    for sent in proxy.hop.messages:
        assert unstamped(sent.data)[2] == ham(1)
        assert sent.commands[:2] == [b"XFORWARD ADDR=192.0.2.1", b"MAIL FROM:<bo@example.net>"]


@only_lmtp
def test_equal_scores_share_the_first_transaction(proxy):
    assert len(proxy.connect().send(ham(1), ANA, CY, ANA)) == 3
    assert copies(proxy) == [([ANA, CY, ANA], "ham")]
    assert b"RSET" not in proxy.hop.commands


@only_lmtp
@pytest.mark.parametrize("scores", [{}, {CY: SPAM}, {ANA: SPAM, CY: None}, {DI: SPAM}])
def test_t7_one_reply_for_each_in_order_and_no_duplicate_on_retry(proxy, scores):
    proxy.desk.scores = scores
    proxy.hop.script[f"end {CY}"] = ["452 4.2.2 Over quota"]
    assert send_to_all(proxy) == ["250", "452", "250"]
    proxy.connect().send(ham(1), CY)
    assert sorted(user for users, _ in copies(proxy) for user in users) == USERS


@only_lmtp
@pytest.mark.parametrize(
    ("script", "codes", "served"),
    [
        ({f"end {DI}": HANG_UP}, ["250", "451", "451"], [ANA]),
        ({f"end {CY}": HANG_UP}, ["250", "451", "250"], [ANA, DI]),
        ({f"RCPT {ANA}": [None, "550 Gone"]}, ["550", "250", "250"], [DI, CY]),
        ({f"RCPT {CY}": [None, "450 Busy"]}, ["250", "450", "250"], [ANA, DI]),
        ({"MAIL": [None, "451 Later"]}, ["451", "250", "451"], [CY]),
        ({"DATA": ["554 No"]}, ["554", "250", "554"], [CY]),
        ({"RSET": "500 What?"}, ["451", "451", "451"], []),
    ],
)
def test_t6_each_reply_tells_the_truth_when_a_later_transaction_fails(proxy, script, codes, served):
    proxy.desk.scores = {CY: SPAM}
    proxy.hop.script = script
    assert send_to_all(proxy) == codes
    assert [user for users, _ in copies(proxy) for user in users] == served


def test_delivery_refuses_a_recipient_with_no_mailbox(delivering):
    sender = delivering.connect()
    sender.open_envelope(ANA)
    sender.say("RCPT TO:<nobody@example.org>", expect="550 5.1.1")


def test_delivery_defers_when_it_cannot_tell(delivering, monkeypatch):
    def denied(address):
        raise PermissionError

    monkeypatch.setattr(delivering.desk, "has_mailbox", denied)
    sender = delivering.connect()
    sender.say("MAIL FROM:<>", expect=250)
    sender.say(f"RCPT TO:<{ANA}>", expect=451)


def test_delivery_promises_no_notices(delivering):
    offers = delivering.connect(hello=False).hello()
    assert offers[2:] == ["8BITMIME", "SMTPUTF8", "ENHANCEDSTATUSCODES"]


@pytest.mark.parametrize(("score", "junk"), [(SPAM, True), (UNSURE, False), (None, False)])
def test_t8_only_spam_is_delivered_into_junk(delivering, score, junk):
    delivering.desk.usual = score
    delivering.connect().send(ham(1), ANA)
    ((data, *rest),) = delivering.desk.delivered
    assert (unstamped(data)[2], *rest) == (ham(1), [ANA], junk)


@only_smtp
def test_t8_a_full_disk_defers_delivery(delivering):
    delivering.desk.mailboxes[CY] = OSError("No space left on device")
    assert send_to_all(delivering) == ["451"]
    assert not delivering.desk.delivered


@only_lmtp
def test_t7_u3_delivery_by_lmtp_treats_each_on_their_own(delivering):
    delivering.desk.scores = {DI: SPAM}
    delivering.desk.mailboxes[ANA] = OSError("Disk quota exceeded")
    assert send_to_all(delivering) == ["451", "250", "250"]
    assert [copy[1:] for copy in delivering.desk.delivered] == [([CY], False), ([DI], True)]
