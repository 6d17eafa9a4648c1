import json
import os
import subprocess
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.daemon.board import Board
from spamd.daemon.log import Log
from spamd.daemon.pipe import MAX_LINE_BYTES
from tests.daemon.node import ANA, Node
from tests.support.mail import ham, message
from tests.support.programs import SPAMD, is_listening, wait_until

LOGS = {log_format: Log(Board(), log_format) for log_format in ("plain", "json")}
any_text = st.text(st.characters(exclude_categories=()))


def line_for(log_format, name, **fields):
    LOGS[log_format].event(name, fields)
    return LOGS[log_format].pipe.take()


@given(st.sampled_from(list(LOGS)), any_text, any_text, st.integers(1, 2000))
def test_any_text_gives_one_short_inert_line(log_format, name, value, times):
    line = line_for(log_format, name * times, id=value * times)
    assert line.endswith(b"\n")
    assert len(line) <= MAX_LINE_BYTES
    assert line[:-1].decode().isprintable()


@given(st.text(max_size=100))
def test_json_keeps_the_value(value):
    assert json.loads(line_for("json", "message", id=value))["id"] == value


def test_a_value_cannot_pass_for_another_field():
    line = line_for("plain", "message", id='x" verdict=ham', user=None, bytes=3)
    assert line.endswith(b' info message id="x\\" verdict=ham" bytes=3\n')


def test_one_line_for_a_message_and_one_for_a_lesson_with_none_of_its_text(tmp_path, hop):
    body = "quagga\n" * 20_000  # so long that its delivery and its lesson have different digests
    mail = message("zebra", body, fields="Message-ID: <\x1b[2J\u202e@example.net>\n")
    with Node(tmp_path, hop, log_format="json") as node:
        node.send(mail)
        node.teach(mail)
    events = [json.loads(line) for line in node.log.splitlines()]
    (scored,) = (event for event in events if event["event"] == "message")
    (lesson,) = (event for event in events if event["event"] == "lesson")
    assert {"verdict": "unsure", "via": "smtp", "user": ANA}.items() <= scored.items()
    assert {"label": "spam", "outcome": "learned", "corrects": "unsure"}.items() <= lesson.items()
    assert scored["id"] == lesson["id"]
    assert not any(text in node.log for text in ("zebra", "quagga", "\x1b", "\u202e"))


@contextmanager
def unread_pipe():
    read_end, write_end = os.pipe()
    with open(read_end, "rb"), open(write_end, "wb") as sink:
        yield sink


@contextmanager
def broken_pipe():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as sink:
        yield sink


@contextmanager
def full_disk():
    with open("/dev/full", "wb") as sink:
        yield sink


@pytest.mark.parametrize("bad_log", [unread_pipe, broken_pipe, full_disk])
def test_a_log_that_takes_nothing_holds_up_no_mail(tmp_path, hop, bad_log):
    node = Node(tmp_path, hop)
    long_lines = ham(1, fields=f"Message-ID: <{'x' * 200}>\n"), f"{'y' * 900}@example.org"
    with bad_log() as sink:
        node.process = subprocess.Popen(
            [*SPAMD, "serve", "--config", node.config], stderr=sink, process_group=0
        )
        try:
            wait_until(lambda: is_listening(node.ports["http"]), seconds=60)
            while not node.metric("lost_log_lines_total"):
                assert all(node.probability(*long_lines) for _ in range(100))
            assert node.send(ham(2)) == "unsure"
        finally:
            node.stop()
    assert node.process.returncode == 0
