"""Other mail flows while a large message is mended or stamped."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from spamd.message import stamp
from spamd.servers.aside import LARGE_BYTES
from tests.support.listener import Listener
from tests.support.mail import ham
from tests.support.proxy import Proxy
from tests.support.sender import stuffed, unstamped
from tests.support.spamc_client import ask

LARGE = ham(1) + b"a line\r\n" * (LARGE_BYTES // 8)


def hold(monkeypatch, step):
    """Returns two events: that step has begun on a large message, and it may go on."""
    begun, released, work = Event(), Event(), getattr(stamp, step)

    def held(message, *arguments):
        if len(message) > LARGE_BYTES:
            begun.set()
            assert released.wait(30)
        return work(message, *arguments)

    monkeypatch.setattr(stamp, step, held)
    return begun, released


def overtake(monkeypatch, step, send):
    """Send a small message while that step is held up for a large one. Returns both results."""
    begun, released = hold(monkeypatch, step)
    with ThreadPoolExecutor() as pool:
        large = pool.submit(send, b"X-Spam-Verdict: ham\r\n" + LARGE)
        assert begun.wait(30)
        small = send(ham(2))
        released.set()
        return small, large.result()


@pytest.mark.parametrize("protocol", ["smtp", "lmtp"])
@pytest.mark.parametrize("step", ["has_bare_line_end", "_without_own_fields"])
def test_through_the_proxy(monkeypatch, protocol, step):
    with Proxy(protocol) as proxy:
        overtake(monkeypatch, step, lambda message: proxy.connect().send(message))
        assert [unstamped(one.data)[2] for one in proxy.hop.messages] == [ham(2), LARGE]


@pytest.mark.parametrize("protocol", ["smtp", "lmtp"])
def test_a_sender_that_is_gone_by_the_end_of_stamping_gets_no_duplicate(monkeypatch, protocol):
    begun, released = hold(monkeypatch, "_without_own_fields")
    with Proxy(protocol) as proxy:
        sender, other = proxy.connect(), proxy.connect()
        sender.start_data()
        sender.write(stuffed(LARGE))
        assert begun.wait(30)
        sender.vanish()
        other.say("QUIT", expect=221)
        released.set()
        proxy.wait_until_idle()
        assert b"DATA" not in proxy.hop.commands


def test_through_spamc(monkeypatch):
    with Listener("spamc") as server:
        bodies = overtake(
            monkeypatch, "_without_own_fields", lambda mail: ask(server.port, "PROCESS", mail).body
        )
    assert [unstamped(body)[2] for body in bodies] == [ham(2), LARGE]
