import smtplib
from ipaddress import ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.servers.proxy import session
from tests.support.desk import SPAM, UNSURE
from tests.support.mail import ham
from tests.support.next_hop import EXTENSIONS
from tests.support.sender import Sender, stuffed, unstamped

only_smtp = pytest.mark.parametrize("protocol", ["smtp"])


def codes(sender):
    return [int(reply[:3]) for reply in iter(sender.hear, "")]


@pytest.fixture
def from_afar(monkeypatch):
    """Makes the proxy take our loopback connections for another machine's."""
    monkeypatch.setattr(session, "peer_of", lambda _: ip_address("192.0.2.7"))


@pytest.mark.parametrize(
    ("keys", "name"), [({}, "spamd.mx.example.org"), ({"hostname": "f.example"}, "f.example")]
)
def test_we_never_go_by_the_name_of_the_machine_unless_told_to(start, keys, name):
    proxy = start(**keys)
    assert proxy.connect().greeting.split()[:2] == ["220", name]
    assert proxy.hop.commands[0].split()[1] == name.encode()


def test_commands_out_of_order_or_malformed(proxy):
    sender = proxy.connect(hello=False)
    sender.say("MAIL FROM:<bo@example.net>", expect=503)
    sender.say("EHLO x" if proxy.lmtp else "LHLO x", expect=500)
    sender.say("LHLO" if proxy.lmtp else "EHLO", expect=501)
    sender.hello()
    for line, code in [
        ("RCPT TO:<ana@example.org>", 503),
        ("DATA", 503),
        ("MAIL FROM:<bo", 501),
        ("", 500),
        ("XCLIENT ADDR=192.0.2.1", 500),
        ("AUTH PLAIN", 500),
        ("STARTTLS", 502),
        ("MAIL FROM:<bo@example.net>", 250),
        ("MAIL FROM:<bo@example.net>", 503),
        ("XFORWARD ADDR=192.0.2.1", 503),
        ("RCPT TO:<>", 501),
        ("DATA", 503),
        ("DATA now", 501),
        ("NOOP", "250 2.0.0"),
        ("VRFY ana", 252),
        ("EXPN staff", "502 5.0.0"),
        ("HELP", 2),
        ("QUIT", 221),
    ]:
        sender.say(line, expect=code)
    assert sender.hear() == ""
    assert proxy.hop.commands[1] == b"MAIL FROM:<bo@example.net>"
    assert proxy.hop.commands[2:] in ([], [b"QUIT"])


@pytest.mark.parametrize("end", [b"\r", b"\n", b"\0"])
@pytest.mark.parametrize("start_of", [b"MAIL FROM:<bo@example.net>", b"XFORWARD NAME=x"])
def test_a_bare_line_end_in_an_argument_injects_nothing(proxy, start_of, end):
    sender = proxy.connect()
    sender.say(start_of + end + b"RCPT TO:<cy@example.org>", expect=500)
    sender.say("NOOP", expect=250)
    assert len(proxy.hop.commands) == 1


def test_a_web_request_is_cut_off_before_its_body(proxy):
    sender = proxy.connect(hello=False)
    sender.write(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nNOOP\r\n")
    assert codes(sender) == [421]


@pytest.mark.parametrize("extensions", [EXTENSIONS, ()])
def test_a_whole_session_in_one_write(start, extensions):
    proxy = start(hop={"extensions": extensions})
    proxy.hop.script["RCPT cy@example.org"] = "550 5.1.1 No"
    envelope = b"MAIL FROM:<>\r\nRCPT TO:<cy@example.org>\r\nRCPT TO:<\r\nRCPT TO:<a@b>\r\nDATA\r\n"
    sender = proxy.connect()
    sender.write(envelope + stuffed(ham(1)) + envelope + stuffed(ham(2)) + b"QUIT\r\n")
    assert codes(sender) == [250, 550, 501, 250, 354, 250] * 2 + [221]
    assert [unstamped(received.data)[2] for received in proxy.hop.messages] == [ham(1), ham(2)]


def test_recipients_pipelined_behind_a_deferred_sender_are_deferred(proxy):
    proxy.hop.script["MAIL"] = "451 4.3.0 Later"
    sender = proxy.connect()
    sender.write(b"MAIL FROM:<>\r\nRCPT TO:<ana@example.org>\r\nQUIT\r\n")
    assert codes(sender) == [451, 451, 221]


@pytest.mark.parametrize("how", ["RSET", "hello"])
def test_an_abandoned_transaction_leaves_nothing_behind(proxy, how):
    sender = proxy.connect()
    sender.say("XFORWARD ADDR=192.0.2.1", expect=250)
    sender.open_envelope("cy@example.org")
    sender.hello() if how == "hello" else sender.say("RSET", expect=250)
    sender.send(ham(1), "ana@example.org")
    expected = [b"MAIL FROM:<bo@example.net>", b"RCPT TO:<ana@example.org>"]
    assert [received.commands for received in proxy.hop.messages] == [expected]


def test_any_jumble_of_commands_gets_replies_and_no_fault(proxy):
    lines = [b"EHLO x", b"LHLO x", b"HELO x", b"MAIL FROM:<>", b"RCPT TO:<a@b>", b"DATA", b"."]
    lines += [b"RSET", b"XFORWARD A=b", b"STARTTLS", b"HELP MAIL", b"HELP \xff", b"VRFY <("]

    @settings(max_examples=60)
    @given(st.lists(st.sampled_from(lines) | st.binary(max_size=8), max_size=19))
    def check(jumble):
        with Sender(proxy.address, proxy.lmtp) as sender:
            sender.hello()
            sender.write(b"\r\n".join([*jumble, b".", b"QUIT", b""]))
            heard = codes(sender)
        assert heard[-1] == 221
        assert not [code for code in heard if code // 100 == 4]

    check()


@pytest.mark.usefixtures("from_afar")
class TestAnotherMachine:
    def test_is_refused_by_default(self, proxy):
        sender = proxy.connect(hello=False)
        assert (sender.greeting, sender.hear()) == ("554 5.7.1 Access denied", "")
        assert proxy.hop.connections == 0

    def test_if_allowed_may_send_but_not_speak_for_others(self, start):
        proxy = start(allow=["192.0.2.0/24"])
        sender = proxy.connect(hello=False)
        assert not [offer for offer in sender.hello() if offer.startswith("XFORWARD")]
        sender.say("XFORWARD ADDR=127.0.0.1", expect=550)
        sender.send(ham(1))
        assert proxy.hop.messages[0].commands[0].startswith(b"MAIL")

    def test_if_trusted_may_use_xforward(self, start):
        sender = start(trusted=["192.0.2.7"]).connect(hello=False)
        assert EXTENSIONS[-1] in sender.hello()
        sender.say("XFORWARD ADDR=198.51.100.1", expect=250)


@only_smtp
def test_smtplib_can_send_after_helo(proxy):
    with smtplib.SMTP(proxy.address, local_hostname="sender.example") as client:
        client.helo()
        client.sendmail("bo@example.net", ["ana@example.org"], ham(1))
    assert unstamped(proxy.hop.messages[0].data)[2] == ham(1)


@only_smtp
@pytest.mark.parametrize(
    ("score", "reject_above", "code"),
    [
        (SPAM, None, 250),
        (SPAM, 0.995, 250),
        (SPAM, 0.95, 550),
        (UNSURE, 0.95, 250),
        (None, 0.01, 250),
    ],
)
def test_reject_above(start, score, reject_above, code):
    proxy = start(listener={"reject_above": reject_above})
    proxy.desk.scores["ana@example.org"] = score
    sender = proxy.connect()
    sender.send(ham(1), "ana@example.org", expect=code)
    assert len(proxy.hop.messages) == (code == 250)
    sender.send(ham(2), "cy@example.org")
    assert proxy.hop.messages[-1].recipients == ["cy@example.org"]


def test_on_shutdown_idle_sessions_end_and_mail_in_flight_completes(proxy):
    silent, idle, in_envelope, in_data = proxy.connect(False), *(proxy.connect() for _ in "abc")
    in_envelope.open_envelope()
    in_data.start_data()
    proxy.finish_all()
    assert codes(silent) == codes(idle) == [421]

    in_envelope.say("DATA", expect=354)
    in_envelope.write(stuffed(ham(1)) + b"MAIL FROM:<>\r\n")
    in_data.write(stuffed(ham(2)))
    assert codes(in_envelope) == codes(in_data) == [250, 421]
    assert len(proxy.hop.messages) == 2
    proxy.wait_until_idle()
