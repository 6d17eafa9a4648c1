import select
import socket
from contextlib import suppress

import pytest

from spamd.servers import gate
from spamd.servers.proxy import dialogue
from tests.support.mail import ham
from tests.support.programs import wait_until


def drip(sender, byte):
    """Send a byte now and then, until the proxy has something to say."""
    for _ in range(400):
        if select.select([sender.socket], [], [], 0.05)[0]:
            return
        with suppress(ConnectionError):
            sender.write(byte)
    pytest.fail("the proxy is still listening")


def test_a_message_may_be_as_big_as_the_limit_and_no_bigger(start):
    proxy = start(limits={"message_bytes": len(ham(1))})
    sender = proxy.connect()
    sender.say(f"MAIL FROM:<> SIZE={len(ham(1)) + 1}", expect="552 5.3.4")
    for message in (b"x" + ham(1), ham(1) * 5000):
        replies = sender.send(message, "ana@example.org", "cy@example.org", expect="552 5.3.4")
        assert len(replies) == 1 + proxy.lmtp
    sender.send(ham(1))
    assert len(proxy.hop.messages) == 1


def test_t10_an_endless_message_is_cut_off(start, monkeypatch):
    monkeypatch.setattr(dialogue, "MAX_DISCARDED_BYTES", 10**6)
    sender = start(limits={"message_bytes": 1000}).connect()
    sender.start_data()
    with pytest.raises(ConnectionError):
        sender.write(b"x" * 10**8)


def test_t10_a_long_command_is_refused_and_an_endless_one_ends_the_session(proxy):
    sender = proxy.connect()
    sender.say("NOOP " + "x" * 5000, expect="500 5.5.2 Line too long")
    sender.say("NOOP", expect=250)
    with pytest.raises(ConnectionError):
        sender.write(b"x" * 10**8)


@pytest.mark.parametrize("pipelined", [False, True])
def test_recipients_past_the_limit_are_deferred(start, pipelined):
    sender = start(limits={"recipients": 120}).connect()
    lines = ["MAIL FROM:<>", *(f"RCPT TO:<{n}@example.org>" for n in range(122))]
    if pipelined:
        sender.write("".join(f"{line}\r\n" for line in lines).encode())
    replies = [sender.hear() if pipelined else sender.say(line) for line in lines]
    assert [reply[:3] for reply in replies] == ["250"] * 121 + ["452"] * 2


def test_connections_past_the_limit_are_deferred(start):
    proxy = start(limits={"connections": 2})
    first, _ = proxy.connect(), proxy.connect()
    assert proxy.connect(hello=False).greeting.startswith("421 4.3.2")
    first.say("QUIT", expect=221)
    proxy.connect().send(ham(1))


def test_mail_for_which_a_worker_has_no_memory_is_deferred(start, monkeypatch):
    monkeypatch.setattr(gate, "MAX_HELD_BYTES", 0)  # leaves room for two of the largest
    proxy = start(limits={"message_bytes": len(ham(1))})
    proxy.desk.may_score.clear()
    *holders, late = (proxy.connect() for _ in range(3))
    for sender in holders:
        sender.start_data()
        sender.write(ham(1) + b".\r\n")
    wait_until(lambda: len(proxy.desk.scored) == 2)
    late.send(ham(1), expect="452 4.3.1")
    proxy.desk.may_score.set()
    assert [sender.hear()[:3] for sender in holders] == ["250", "250"]
    late.send(ham(1))


def test_t10_idle_connections_are_closed(start):
    sender = start(limits={"idle_seconds": 0.2}).connect(hello=False)
    sender.hear(expect="421 4.4.2")
    assert sender.hear() == ""


@pytest.mark.parametrize("in_data", [False, True])
def test_t10_dripping_does_not_keep_a_connection_open(start, in_data):
    proxy = start(limits={"idle_seconds": 1})
    sender = proxy.connect()
    if in_data:
        sender.start_data()
    drip(sender, b"x")
    sender.hear(expect="421 4.4.2")
    assert not proxy.hop.messages


def test_waiting_for_us_is_not_idling(start):
    proxy = start(limits={"idle_seconds": 1})
    proxy.desk.may_score.clear()
    sender = proxy.connect()
    sender.start_data()
    sender.write(ham(1) + b".\r\n")
    proxy.connect(hello=False).hear(expect=421)  # so a whole idle time has passed
    proxy.desk.may_score.set()
    sender.hear(expect=250)
    sender.say("NOOP", expect=250)


def test_t10_a_client_that_never_reads_is_held_back_and_then_dropped(start):
    proxy = start(limits={"idle_seconds": 1})
    sender = proxy.connect()
    sender.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    with pytest.raises(ConnectionError):
        sender.write(b"HELP\r\n" * 10**7)
    proxy.wait_until_idle()


def test_a_client_that_talks_nonsense_is_dropped(proxy):
    sender = proxy.connect()
    sender.write(b"nonsense\r\n" * 30)
    assert [reply[:3] for reply in iter(sender.hear, "")] == ["500"] * 20 + ["421"]
