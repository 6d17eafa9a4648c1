import asyncio
from http import HTTPStatus
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.daemon.monitor import MAX_REQUEST_BYTES, Monitor, Request, parse_request
from spamd.daemon.shared import Shared
from spamd.labels import Label
from spamd.servers.gate import Gate
from spamd.settings import settings_from
from tests.daemon.node import ANA, Node, make_maildir
from tests.support.mail import ham, spam
from tests.support.programs import wait_until


def test_health_and_wrong_requests(node):
    wait_until(lambda: node.get("/healthz") == (200, "ok\n"))
    assert node.get("/healthz?from=balancer", "HEAD") == (200, "")
    assert node.get("/tokens")[0] == 404
    assert node.get("/metrics", "POST")[0] == 405


def test_metrics_add_up_over_the_workers(node):
    node.train()
    with node.connect() as one, node.connect() as other:
        assert node.send(ham(100), client=one) == "ham"
        assert node.send(spam(100), client=other) == "spam"
    node.probability(spam(101))
    assert node.metric("messages_total", interface="smtp") == 2
    assert node.metric("messages_total", verdict="spam") == 2
    assert node.metric("delay_seconds_count") == node.metric("delay_seconds_bucket", le="+Inf") == 3
    assert node.metric("delay_seconds_sum") > 0
    assert node.metric("unscored_total") == node.metric("learning_backlog") == 0
    assert node.metric("workers") == 2


def test_t8_mail_passes_unscored_when_time_runs_out(tmp_path, hop):
    with Node(tmp_path, hop, limits={"score_seconds": 1e-6}) as node:
        assert {node.send(spam(number)) for number in range(20)} == {"unscored"}
        assert node.metric("unscored_total", cause="timeout") == 20
    assert node.log.count("verdict=unscored cause=timeout") == 20


def test_only_a_lesson_against_the_verdict_is_a_correction(node):
    node.train()
    assert [node.send(spam(100)), node.send(spam(101))] == ["spam", "spam"]
    node.teach(spam(100), Label.SPAM)
    node.teach(spam(101), Label.HAM)
    node.teach(spam(101), Label.HAM)
    node.teach(spam(102), Label.HAM)  # never delivered
    assert node.metric("corrections_total") == 1
    assert node.metric("corrections_total", verdict="spam", label="ham") == 1
    assert node.metric("lessons_total", source="command", outcome="known") == 1


def test_a_lesson_that_a_command_stores_by_itself_is_counted_and_logged(node):
    node.send(spam(1))
    node.run("learn", "--spam", "--user", ANA, "-", stdin=spam(1))
    wait_until(lambda: "lesson outcome=learned label=spam source=command" in node.log)
    assert node.metric("lessons_total") == node.metric("corrections_total") == 1


def test_a_move_right_after_delivery_finds_the_record(tmp_path, hop):
    maildir, pattern = make_maildir(tmp_path / "mail" / ANA), f"{tmp_path}/mail/{{address}}"
    with Node(tmp_path, hop, maildir=pattern) as node:
        node.change(smtp={"listen": node.keys["smtp"]["listen"], "deliver": "maildir"})
        with node.connect() as client:
            client.sendmail("", ANA, spam(1))
        (delivered,) = (maildir / "new").iterdir()
        delivered.rename(maildir / ".Junk/cur" / f"{delivered.name}:2,S")
        wait_until(lambda: node.metric("corrections_total", verdict="unsure", label="spam") == 1)


@pytest.mark.parametrize(("allow", "status"), [([], b"403"), (["192.0.2.0/24"], b"200")])
def test_only_allowed_peers_are_served(allow, status):
    async def visit():
        monitor = Monitor(Gate(settings_from({"allow": allow})), Shared("plain"))
        monitor.connection_made(transport)
        if not transport.close.called:
            monitor.data_received(b"GET /metrics HTTP/1.1\r\n\r\n")

    transport = Mock(**{"get_extra_info.return_value": ("192.0.2.7", 4000)})
    asyncio.run(visit())
    assert transport.write.call_args.args[0].split()[1] == status


@pytest.mark.parametrize(
    ("data", "meaning"),
    [
        (b"GET /metrics HTTP/1.1\r\nHost: mx\r\n\r\n", Request(b"GET", b"/metrics")),
        (b"GET http://mx:1/healthz?x HTTP/1.0\n\n", Request(b"GET", b"/healthz")),
        (b"GET /metrics HTTP/1.1\r\nHost: mx\r\n", None),
        (b"EHLO mx\r\n\r\n", HTTPStatus.BAD_REQUEST),
        (b"GET /" + b"a" * MAX_REQUEST_BYTES, HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE),
    ],
    ids=["usual", "absolute", "unfinished", "not HTTP", "endless"],
)
def test_what_a_request_means(data, meaning):
    assert parse_request(data) == meaning


pieces = st.sampled_from([b"GET ", b"/metrics", b" HTTP/1.1", b"\r\n", b"\n", b"?", b"a" * 9000])


@given(st.lists(pieces | st.binary(max_size=5)))
def test_any_input_means_the_same_however_it_is_split(parts):
    early = (parse_request(b"".join(parts[:count])) for count in range(len(parts) + 1))
    assert next(filter(None, early), None) == parse_request(b"".join(parts))
