import asyncio
import socket
from ipaddress import ip_address

import pytest
import uvloop

from spamd.servers import gate, gated
from spamd.servers.milter.draft import MAX_FORGED_FIELDS
from tests.support.desk import HAM, SPAM, UNSURE
from tests.support.listener import Listener
from tests.support.milter_client import (
    MilterClient,
    RefusedError,
    content,
    envelope,
    greeting,
    options,
    packet,
)
from tests.support.odd_mail import FORGED, ODD, PLAIN, UNFORGED
from tests.support.programs import wait_until

FIELDS = b"X-Spam-Probability: 0.0100\r\nX-Spam-Verdict: ham\r\n"
UNSCORED = b"X-Spam-Verdict: unscored\r\n"


@pytest.fixture(params=[uvloop.new_event_loop, asyncio.new_event_loop], ids=["uvloop", "asyncio"])
def server(request):
    with Listener("milter", new_loop=request.param) as server:
        yield server


@pytest.fixture
def client(server):
    with MilterClient(server.port) as client:
        client.say(greeting())
        yield client


@pytest.mark.parametrize(("version", "steps"), [(2, 0x7F), (4, 0x3FF), (6, 0), (6, 0x1FFFFF)])
def test_it_asks_only_for_what_is_offered(server, version, steps):
    with MilterClient(server.port, version=version, steps=steps) as client:
        assert (client.version, client.actions, client.steps & ~steps) == (version, 0x11, 0)
        client.say(greeting())
        assert client.send(PLAIN) == FIELDS + PLAIN
    assert server.desk.scored == [(PLAIN, ["ana@example.org"], "milter")]


@pytest.mark.parametrize("name", ODD)
def test_t1_t3_the_exact_bytes_are_scored_and_only_our_fields_added(server, client, name):
    assert client.send(ODD[name]) == FIELDS + ODD[name]
    assert server.desk.scored[0][0] == ODD[name]


@pytest.mark.parametrize(("score", "ours"), [(HAM, FIELDS), (None, UNSCORED)])
def test_t2_t8_only_our_fields_come_out(server, client, score, ours):
    server.desk.usual = score
    assert client.send(FORGED) == ours + UNFORGED
    assert client.send(PLAIN) == ours + PLAIN


def test_t2_a_flood_of_forged_fields_is_refused(client):
    flood = b"X-Spam-Verdict: ham\r\n" * MAX_FORGED_FIELDS
    assert client.send(flood + PLAIN) == FIELDS + PLAIN
    with pytest.raises(RefusedError, match=r"^550 5\.6\.0"):
        client.send(flood + FORGED)


@pytest.mark.parametrize("sender", [b"", b"ren\xe9@example.net", b'"a b"@example.net'])
def test_t5_any_sender_and_recipient_will_do(server, client, sender):
    to = ['"odd > one"@example.org', "zoë@example.org"]
    assert client.send(PLAIN, sender=sender, to=to) == FIELDS + PLAIN
    assert server.desk.scored[0][1] == to


def test_u3_recipients_who_disagree_share_the_sites_score(server, client):
    server.desk.scores["ana@example.org"] = SPAM
    assert b"Verdict: spam" in client.send(PLAIN, to=["ana@example.org"])
    assert client.send(PLAIN, to=["ana@example.org", "cy@example.org"]) == FIELDS + PLAIN


def test_the_stand_in_received_field_never_enters_the_mail(server, client):
    client.say(greeting(b"11.2.3.4"))
    assert client.send(PLAIN) == FIELDS + PLAIN
    assert b"[11.2.3.4]" in server.desk.scored[0][0]


def test_reject_above_rejects_only_spam():
    with Listener("milter", {"reject_above": 0.4}) as server, MilterClient(server.port) as client:
        server.desk.usual = SPAM
        with pytest.raises(RefusedError, match=r"^550 5\.7\.1"):
            client.send(PLAIN)
        for score in (HAM, UNSURE, None):
            server.desk.usual = score
            assert client.send(PLAIN).endswith(PLAIN)


def test_oversize_mail_passes_unscored_without_its_forged_fields():
    limits = {"message_bytes": len(PLAIN)}
    with Listener("milter", limits=limits) as server, MilterClient(server.port) as client:
        assert client.send(PLAIN[:-9] + FORGED) == UNSCORED + PLAIN[:-9] + UNFORGED
        assert client.send(PLAIN) == FIELDS + PLAIN
    assert server.desk.oversize == ["milter"]


def test_messages_sent_ahead_are_answered_in_order_even_after_a_half_close(server, client):
    server.desk.scores["cy@example.org"] = SPAM
    events = [*envelope(), *content(PLAIN), *envelope(["cy@example.org"]), *content(PLAIN)]
    client.socket.sendall(b"".join(packet(*event) for event in events))
    client.socket.shutdown(socket.SHUT_WR)
    replies = client.input.read()
    assert replies.index(b" ham\0") < replies.index(b" spam\0")


@pytest.mark.parametrize("data", [packet(b"Q"), packet(b"Z"), b"\xff" * 4])
def test_quit_or_nonsense_ends_the_connection(client, data):
    client.socket.sendall(data)
    assert client.input.read() == b""


def test_a_stranger_is_not_served(server, monkeypatch):
    monkeypatch.setattr(gated, "peer_of", lambda _: ip_address("192.0.2.7"))
    with pytest.raises(ConnectionError):
        MilterClient(server.port)


def test_a_fault_of_ours_hangs_up_so_that_the_mail_server_keeps_the_mail(server, client, caplog):
    server.desk.usual = "not a score"
    with pytest.raises(ConnectionError):
        client.send(PLAIN)
    assert "milter request failed" in caplog.text


def test_t10_a_peer_that_reads_no_replies_is_no_longer_read(tmp_path):
    server = Listener("milter", path=tmp_path / "s", limits={"idle_seconds": 1})
    with server, socket.socket(socket.AF_UNIX) as peer:
        peer.connect(str(tmp_path / "s"))
        with pytest.raises(ConnectionError):
            peer.sendall(packet(*options(steps=0)) + packet(b"N") * 2_000_000)


def test_one_connection_too_many_is_closed():
    limits = {"connections": 1}
    with Listener("milter", limits=limits) as server, MilterClient(server.port) as client:
        with pytest.raises(ConnectionError):
            MilterClient(server.port)
        assert client.send(PLAIN) == FIELDS + PLAIN


def test_a_connection_is_closed_when_the_worker_has_no_room_for_its_mail(monkeypatch):
    monkeypatch.setattr(gate, "MAX_HELD_BYTES", 0)
    with Listener("milter", limits={"message_bytes": len(PLAIN) + 50}) as server:
        server.desk.may_score.clear()
        *first, last = (server.enter_context(MilterClient(server.port)) for _ in range(3))
        for client in first:
            client.say([*envelope(), *content(PLAIN)])
        wait_until(lambda: len(server.desk.scored) == 2)
        with pytest.raises(ConnectionError):
            last.send(PLAIN)


def test_t10_an_idle_connection_is_dropped_but_not_one_with_a_slow_sender():
    limits = {"idle_seconds": 1}
    with Listener("milter", limits=limits) as server, MilterClient(server.port) as slow:
        slow.say(envelope())
        with MilterClient(server.port) as idle:
            assert idle.input.read() == b""
        assert slow.send_content(PLAIN) == FIELDS + PLAIN


def test_finishing_lets_the_mail_in_flight_through(server, client):
    with MilterClient(server.port) as idle:
        client.say(envelope())
        server.finish_all()
        assert idle.input.read() == b""
    assert client.send_content(PLAIN) == FIELDS + PLAIN
    assert client.input.read() == b""
