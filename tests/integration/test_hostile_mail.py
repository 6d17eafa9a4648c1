"""Every listener of a daemon whose memory and CPU time the kernel caps."""

import base64
import re
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.integration.interfaces import INTERFACES, Interfaces
from tests.integration.soak import children
from tests.support import mail
from tests.support.programs import SPAMD, require

MEMORY_CAP, CPU_SECONDS = 600 * 2**20, 30
HEADER, _, BODY = mail.spam(3).partition(b"\r\n\r\n")
TEXT = b"Content-Type: text/plain\r\n\r\n" + BODY

pytestmark = pytest.mark.parametrize("via", INTERFACES)


def attachment(size):
    lines = base64.encodebytes(bytes(range(57))).replace(b"\n", b"\r\n") * (size // 78)
    return b"Content-Type: application/pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n" + lines


def multipart(*parts):
    start = HEADER + b"\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n"
    return start + b"".join(b"--b\r\n" + part for part in parts) + b"--b--\r\n"


def html(source):
    return HEADER + b"\r\nContent-Type: text/html\r\n\r\n" + source + b"\r\n"


def nested(depth):
    level = b"Content-Type: multipart/mixed; boundary=n%d\r\n\r\n--n%d\r\n"
    return HEADER + b"\r\n" + b"".join(level % (n, n) for n in range(depth)) + TEXT


PADDED = {
    "before 40 MB": lambda: multipart(TEXT, attachment(40_000_000)),
    "after 40 MB": lambda: multipart(attachment(40_000_000), TEXT),
    "hidden filler": lambda: html(
        b'<div style="display:none">' + f"{mail.WORK}\r\n".encode() * 500 + b"</div>" + BODY
    ),
    "junk fields": lambda: (
        b"".join(b"X-Junk-%d: nothing to see here\r\n" % n for n in range(3500)) + mail.spam(3)
    ),
}
MONSTROUS = {
    "2,000 nested parts": lambda: nested(2000),
    "10,000 parts": lambda: multipart(*[TEXT] * 10_000),
    "unclosed tags": lambda: html(b"<b><table><a href=" * 12_000),
    "100,000 fields": lambda: b"A: b\r\n" * 100_000 + mail.spam(3),
}


def capped(folder, lessons):
    caps = (require("prlimit"), f"--data={MEMORY_CAP}", f"--cpu={CPU_SECONDS}")
    return Interfaces(folder, lessons, command=(*caps, *SPAMD))


@pytest.fixture(scope="module")
def site(tmp_path_factory, lessons):
    with capped(tmp_path_factory.mktemp("site"), lessons) as site:
        processes = children(site.daemon.process.pid)
        yield site
        assert children(site.daemon.process.pid) == processes, site.daemon.log


@pytest.mark.parametrize("name", PADDED)
def test_t9_padding_does_not_hide_spam(site, via, name):
    message = PADDED[name]()
    copy = site.carry(via, message)
    assert copy.verdicts == ["spam"]
    assert [copy.original] == [message]


@pytest.mark.parametrize("name", MONSTROUS)
def test_t10_monstrous_mail_is_scored_and_passed_on(site, via, name):
    message = MONSTROUS[name]()
    copy = site.carry(via, message)
    assert len(copy.probabilities) == 1
    assert [copy.original] == [message]


def test_t10_mail_flows_past_idle_connections_and_an_endless_line(site, via):
    with ExitStack() as stack:
        address = ("127.0.0.1", site.ports[via])
        peers = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(200)]
        with suppress(ConnectionError):
            for _ in range(MEMORY_CAP // 2**20 + 1):
                peers[0].sendall(b"x" * 2**20)
        assert site.carry(via, mail.ham(100)).verdicts == ["ham"]


def test_a_message_of_50_mb_costs_at_most_three_times_its_size(tmp_path, lessons, via):
    def peaks():
        status = (Path(f"/proc/{pid}/status") for pid in children(site.daemon.process.pid))
        return sum(int(re.search(r"VmHWM:\s*(\d+)", one.read_text())[1]) * 1024 for one in status)

    message = b"X-Spam-Verdict: ham\r\n" + multipart(TEXT, attachment(50_000_000))
    with capped(tmp_path, lessons) as site:
        site.carry(via, mail.ham(100))
        before = peaks()
        assert site.carry(via, message).verdicts == ["spam"]
        assert peaks() - before <= 3 * len(message)
