import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.daemon.control_client import ControlClient
from spamd.errors import InputError, UnavailableError
from spamd.labels import Label, Outcome
from tests.daemon.node import ANA, Node, local
from tests.support.mail import ham, message, spam
from tests.support.next_hop import NextHop
from tests.support.spamc_client import ask


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    keys = {"limits": {"message_bytes": 2**20}, "trusted": ["127.0.0.1"]}
    with NextHop() as hop, Node(tmp_path_factory.mktemp("control"), hop, **keys) as node:
        yield node


def reply_to(node, data):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(node.state / "control.sock"))
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as replies:
            return json.loads(replies.readline())


def test_a_lesson_can_be_given_changed_and_taken_back(node):
    client = node.control()
    assert client.teach(spam(1), Label.SPAM, ANA) is Outcome.LEARNED
    assert client.teach(spam(1), Label.SPAM, "Ana+shop@EXAMPLE.org") is Outcome.KNOWN
    assert client.teach(spam(1), Label.HAM, ANA) is Outcome.RELABELLED
    assert client.teach(spam(1), None, None) is Outcome.UNKNOWN
    assert client.teach(spam(1), None, ANA) is Outcome.FORGOTTEN


def test_tell_reaches_the_learner(node):
    reply = ask(node.ports["spamc"], "TELL", spam(2), Message_class="spam", Set="local", User=ANA)
    assert reply.fields["DidSet"] == "local"
    assert node.teach(spam(2)) is Outcome.KNOWN


def test_lessons_that_come_together_each_get_their_own_answer(node):
    known = range(100, 132, 2)
    for number in known:
        node.teach(ham(number), Label.HAM)
    with ThreadPoolExecutor(32) as pool:
        outcomes = pool.map(lambda number: node.teach(ham(number), Label.HAM), range(100, 132))
    assert list(outcomes) == [Outcome.KNOWN, Outcome.LEARNED] * len(known)


def test_status(node):
    status = node.control().status()
    assert status["pid"] == node.process.pid
    assert status["listeners"] == {name: local(port) for name, port in node.ports.items()}
    assert (status["workers"], status["backlog"]) == (2, 0)


def test_bad_lessons_are_refused_with_the_cause(node):
    with pytest.raises(InputError, match=r"limits\.message_bytes"):
        node.teach(message("big", "x" * 2**22))
    with pytest.raises(InputError, match="not the address of one user"):
        node.teach(spam(3), address='"../x"@example.org')


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"x" * 20_000, "short line of JSON"),
        (b"[" * 5000 + b"\n", "short line of JSON"),
        (b'{"version": 2, "command": "status"}\n', "different releases"),
        (b'{"command": "teach", "label": null, "address": null, "bytes": 9}\nhalf', "cut short"),
        (b'{"command": "report", "bytes": 5}\n[[1]]', "list of receipts"),
    ],
    ids=["endless", "nested", "newer", "unfinished", "no receipts"],
)
def test_a_broken_request_is_told_why(node, data, cause):
    assert cause in reply_to(node, data)["error"]


values = (
    st.none() | st.integers(-1, 9) | st.sampled_from(["teach", "report", "spam", ANA, "", [], 0.5])
)
requests = st.fixed_dictionaries(dict.fromkeys(["command", "label", "address", "bytes"], values))


def test_no_request_makes_the_learner_fail(node):
    @given(st.binary() | requests.map(lambda request: json.dumps(request).encode() + b"\n"))
    def check(data):
        assert "see its log" not in reply_to(node, data).get("error", "")

    check()
    assert node.metric("process_deaths_total") == 0


def test_no_daemon_is_a_passing_fault(tmp_path):
    with pytest.raises(UnavailableError, match="cannot reach the daemon"):
        ControlClient(tmp_path / "control.sock")
