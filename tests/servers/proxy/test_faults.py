"""Whatever fails, the sender hears 250 only for what the next hop has."""

import socket

import pytest

from spamd.servers.proxy import relay
from tests.support.mail import ham
from tests.support.next_hop import HANG_UP, STALL
from tests.support.programs import wait_until
from tests.support.proxy import Proxy
from tests.support.sender import stuffed, unstamped

STEPS = ["greeting", "hello", "MAIL", "RCPT", "DATA", "end"]


def attempt(sender, message):
    """The first reply that refuses, or else the last."""
    for line in ("MAIL FROM:<bo@example.net>", "RCPT TO:<ana@example.org>", "DATA"):
        if (reply := sender.say(line))[0] in "45":
            return reply
    sender.write(stuffed(message))
    return sender.hear()


def fail_at(proxy, step, action):
    proxy.hop.script[{"hello": "LHLO" if proxy.lmtp else "EHLO"}.get(step, step)] = action


def test_t6_the_next_hop_is_down(proxy, caplog):
    proxy.hop.stop()
    sender = proxy.connect(hello=False)
    assert "SMTPUTF8" in sender.hello()  # or Postfix would bounce such mail
    assert attempt(sender, ham(1)).startswith("451 4.4.1")
    assert f"next hop {proxy.hop.address} failed" in caplog.text


def test_a_next_hop_that_knows_no_ehlo_is_greeted_with_helo():
    with Proxy("smtp") as proxy:
        proxy.hop.script["EHLO"] = "502 5.5.1 What?"
        sender = proxy.connect(hello=False)
        assert sender.hello() == ["PIPELINING"]
        sender.send(ham(1))
        assert unstamped(proxy.hop.messages[0].data)[2] == ham(1)


def test_what_we_offered_while_the_next_hop_was_down_bounces_nothing(proxy):
    proxy.hop.script = {"greeting": [HANG_UP], "MAIL": "555 5.5.4 Unsupported parameters"}
    sender = proxy.connect()
    for _ in range(2):
        sender.say("MAIL FROM:<> SMTPUTF8", expect=451)
    sender.hello()
    sender.say("MAIL FROM:<> SMTPUTF8", expect=555)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("action", [HANG_UP, "421 4.3.2 Bye", "nonsense", "334 What now?"])
def test_t6_a_fault_at_any_step_defers_and_the_session_recovers(proxy, step, action):
    fail_at(proxy, step, [action])
    sender = proxy.connect()
    assert attempt(sender, ham(1)).startswith("451 4.4.")
    assert not proxy.hop.messages
    sender.say("RSET", expect=250)
    sender.send(ham(2))
    assert [unstamped(received.data)[2] for received in proxy.hop.messages] == [ham(2)]


@pytest.mark.parametrize("step", STEPS)
def test_t6_a_stall_at_any_step_defers(start, step):
    proxy = start(limits={"relay_seconds": 0.2})
    fail_at(proxy, step, STALL)
    assert attempt(proxy.connect(), ham(1)).startswith("451 4.4.")
    assert not proxy.hop.messages


@pytest.mark.parametrize("action", [HANG_UP, STALL, "552 5.3.4 Too much", "250 2.0.0 Too early"])
def test_t6_a_fault_in_the_middle_of_a_big_message_defers(start, action):
    proxy = start(limits={"relay_seconds": 0.5})
    fail_at(proxy, "body", action)
    assert attempt(proxy.connect(), ham(1) + b"x" * 20_000_000 + b"\r\n").startswith("451 4.4.")
    assert not proxy.hop.messages


@pytest.mark.parametrize("step", STEPS[2:])
@pytest.mark.parametrize("refusal", ["452 4.3.1 Full", "550-5.7.1 No,\r\n550 5.7.1 thanks"])
def test_t6_a_refusal_goes_back_as_it_came(proxy, step, refusal):
    fail_at(proxy, step, [refusal])
    sender = proxy.connect()
    assert attempt(sender, ham(1)) == refusal.replace("\r", "")
    sender.say("RSET", expect=250)
    sender.send(ham(2))
    assert (len(proxy.hop.messages), proxy.hop.connections) == (1, 1)


@pytest.mark.parametrize("step", STEPS[:2])
def test_t6_a_refusal_of_spamd_itself_bounces_nothing(proxy, step, caplog):
    fail_at(proxy, step, "554 5.7.1 Go \x1b[2J away")
    assert attempt(proxy.connect(), ham(1)).startswith("451 4.4.1")
    assert "554 5.7.1 Go" in caplog.text
    assert "\x1b" not in caplog.text


@pytest.mark.parametrize(
    ("step", "action"),
    [
        ("DATA", "250 Taken"),
        ("DATA", "354 Go\r\n250 Taken"),
        ("RCPT", "250 Yes\r\n354 Go\r\n250 OK"),
    ],
)
def test_t6_a_250_out_of_turn_is_not_believed(proxy, step, action):
    fail_at(proxy, step, action)
    assert attempt(proxy.connect(), ham(1)).startswith("451 4.4.2")


def test_t6_once_the_next_hop_is_lost_the_rest_of_the_transaction_is_deferred(proxy):
    proxy.hop.script["RCPT cy@example.org"] = HANG_UP
    sender = proxy.connect()
    sender.open_envelope("ana@example.org")
    sender.say("RCPT TO:<cy@example.org>", expect=451)
    sender.say("RCPT TO:<di@example.org>", expect=451)
    sender.say("DATA", expect=451)


def test_t7_the_sender_learns_which_recipient_was_refused(proxy):
    proxy.hop.script["RCPT cy@example.org"] = "550 5.1.1 No cy here"
    sender = proxy.connect()
    sender.open_envelope("ana@example.org")
    sender.say("RCPT TO:<cy@example.org>", expect="550 5.1.1 No cy here")
    sender.say("RCPT TO:<di@example.org>", expect=250)
    sender.say("DATA", expect=354)
    sender.write(stuffed(ham(1)) + b"QUIT\r\n")
    assert [reply[:3] for reply in iter(sender.hear, "")] == ["250"] * (1 + proxy.lmtp) + ["221"]
    assert proxy.hop.messages[0].recipients == ["ana@example.org", "di@example.org"]
    assert proxy.desk.scored[0][1] == ["ana@example.org", "di@example.org"]


def test_a_next_hop_that_dropped_an_idle_session_is_called_again(proxy):
    sender = proxy.connect()
    sender.send(ham(1))
    sender.say("XFORWARD ADDR=192.0.2.1", expect=250)
    proxy.hop.drop_connections()
    wait_until(lambda: not proxy.hop.open_sockets)
    sender.say("NOOP")
    sender.send(ham(2))
    assert proxy.hop.messages[1].commands[0] == b"XFORWARD ADDR=192.0.2.1"


def test_a_next_hop_that_takes_one_message_a_connection_gets_them_all(proxy):
    proxy.hop.script["MAIL"] = [None, "421 4.7.0 Too many messages", None, HANG_UP]
    sender = proxy.connect()
    for number in range(3):
        sender.send(ham(number))
    assert (len(proxy.hop.messages), proxy.hop.connections) == (3, 3)


def test_t10_a_silent_sender_does_not_keep_a_process_of_the_next_hop(proxy, monkeypatch):
    monkeypatch.setattr(relay, "HOLD_SECONDS", 0.05)
    sender = proxy.connect()
    for number in range(2):
        wait_until(lambda: not proxy.hop.open_sockets)
        sender.send(ham(number))
    assert len(proxy.hop.messages) == 2


def test_the_next_hop_is_kept_awake_while_a_message_comes_in_slowly(proxy, monkeypatch):
    monkeypatch.setattr(relay, "KEEP_ALIVE_SECONDS", 0)
    sender = proxy.connect()
    sender.start_data()
    sender.write(ham(1))
    wait_until(lambda: b"NOOP" in proxy.hop.commands)
    sender.say(".", expect=250)


def test_an_exception_of_ours_is_a_4xx(proxy, monkeypatch, caplog):
    monkeypatch.setattr(relay.Relay, "_transmit", lambda *_, **__: 1 / 0)
    assert attempt(proxy.connect(), ham(1)).startswith("421 4.3.0")
    assert "ZeroDivisionError" in caplog.text
    assert not proxy.hop.messages


def test_nothing_goes_on_from_a_sender_that_leaves_before_the_end(proxy):
    sender = proxy.connect()
    sender.start_data()
    sender.write(ham(1) + b".")
    sender.close()
    wait_until(lambda: not proxy.hop.open_sockets)
    assert b"DATA" not in proxy.hop.commands


def test_a_sender_that_closes_its_half_after_the_dot_hears_the_reply(proxy):
    message = ham(1) + b"x" * 3_000_000 + b"\r\n"
    sender = proxy.connect()
    sender.start_data()
    sender.write(stuffed(message))
    sender.socket.shutdown(socket.SHUT_WR)
    sender.hear(expect=250)
    assert unstamped(proxy.hop.messages[0].data)[2] == message


def test_a_sender_that_is_gone_by_the_end_of_scoring_gets_no_duplicate(proxy):
    proxy.desk.may_score.clear()
    sender, other = proxy.connect(), proxy.connect()
    sender.start_data()
    sender.write(stuffed(ham(1)))
    wait_until(lambda: proxy.desk.scored)
    sender.vanish()
    other.say("QUIT", expect=221)
    proxy.desk.may_score.set()
    proxy.wait_until_idle()
    assert b"DATA" not in proxy.hop.commands
