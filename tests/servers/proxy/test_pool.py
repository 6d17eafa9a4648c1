"""Connections to the next hop are shared only in a rush, and nothing shows but the speed."""

import pytest

from spamd.servers.proxy import pool
from tests.support.mail import ham
from tests.support.next_hop import HANG_UP
from tests.support.programs import wait_until


@pytest.fixture
def rush(monkeypatch):
    monkeypatch.setattr(pool, "RUSH_SESSIONS", 1)
    monkeypatch.setattr(pool, "IDLE_SECONDS", float(2**32))


def session(proxy, *before, after=()):
    sender = proxy.connect()
    for line in before:
        sender.say(line)
    sender.send(ham(1))
    for line in (*after, "QUIT"):
        sender.say(line)
    proxy.wait_until_idle()
    assert sender.hear() == ""


def test_at_a_low_rate_each_session_has_its_own_connection(proxy):
    for _ in range(3):
        session(proxy)
    wait_until(lambda: proxy.hop.commands.count(b"QUIT") == 3)
    assert proxy.hop.connections == 3


@pytest.mark.usefixtures("rush")
class TestInARush:
    def test_sessions_share_a_connection_but_not_their_xforward(self, proxy):
        session(proxy, "XFORWARD ADDR=192.0.2.1")
        session(proxy)
        assert proxy.hop.connections == 1
        assert [len(sent.commands) for sent in proxy.hop.messages] == [3, 2]

    @pytest.mark.parametrize("line", ["XFORWARD ADDR=192.0.2.1", "MAIL FROM:<x@example.net>"])
    def test_a_connection_that_holds_something_is_not_shared(self, proxy, line):
        session(proxy, after=[line])
        session(proxy)
        assert proxy.hop.connections == 2

    def test_a_connection_that_has_had_a_refusal_is_not_shared(self, proxy):
        proxy.hop.script["MAIL"] = ["550 5.7.1 No"]
        session(proxy, "MAIL FROM:<x@example.net>")
        session(proxy)
        assert proxy.hop.connections == 2

    @pytest.mark.parametrize("action", [HANG_UP, "421 4.7.0 Too many messages"])
    def test_a_stale_connection_is_replaced_unnoticed(self, proxy, action):
        session(proxy)
        proxy.hop.script["MAIL"] = [action]
        session(proxy)
        assert (proxy.hop.connections, len(proxy.hop.messages)) == (2, 2)

    def test_a_connection_that_was_dropped_is_replaced_unnoticed(self, proxy):
        session(proxy)
        proxy.hop.drop_connections()
        session(proxy)
        assert len(proxy.hop.messages) == 2

    def test_idle_connections_are_closed_soon(self, proxy, monkeypatch):
        monkeypatch.setattr(pool, "RUSH_SESSIONS", 0)
        monkeypatch.setattr(pool, "IDLE_SECONDS", 0.1)
        session(proxy)
        wait_until(lambda: b"QUIT" in proxy.hop.commands)
