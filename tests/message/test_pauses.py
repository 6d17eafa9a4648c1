import signal

import pytest

from spamd.message import pauses
from spamd.message.digest import brief_digest
from spamd.message.pauses import OutOfTimeError, within
from spamd.message.stamp import repaired
from spamd.message.zones import read_zones
from tests.support.mail import ham

MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"
ATTACHMENT = MULTIPART + b"--b\nContent-Type: image/png\n\n"
HTML = b"Content-Type: text/html\n\n"


def pauses_in(message, monkeypatch, work=read_zones):
    """The clock is read once to set the deadline, and then at each pause."""
    readings = []
    monkeypatch.setattr(pauses, "thread_time", lambda: readings.append(0) or 0)
    within(1, work, message)
    return len(readings) - 1


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        (b"", b"A: b\n"),
        (b"A: b\n", b" folded\n"),
        (b"\n", b"text\n"),
        (b"\ntext", b" \n"),
        (b"Content-Transfer-Encoding: base64\n\n", b"AAAA"),
        (MULTIPART, b"--b\nContent-Type: a/b\n\n"),
        (ATTACHMENT, b"--c\n"),
    ],
    ids=["fields", "folds", "text", "white space", "one line", "parts", "false boundaries"],
)
def test_reading_pauses_at_least_once_in_64_kb(monkeypatch, start, unit):
    assert pauses_in(start + unit * (2**18 // len(unit)), monkeypatch) >= 4


@pytest.mark.parametrize(
    ("start", "unit"),
    [(HTML, b"<a>"), (HTML, b"&amp;"), (b"", b"Subject: " + b"=?utf-8?q?a?= " * 20 + b"\n")],
    ids=["tags", "references", "encoded words"],
)
def test_what_is_slow_to_decode_pauses_at_least_once_in_6_kb(monkeypatch, start, unit):
    assert pauses_in(start + unit * (2**16 // len(unit)), monkeypatch) >= 2**16 // 6000


def test_copying_with_mended_line_ends_pauses_at_least_once_in_64_kb(monkeypatch):
    assert pauses_in(b"\n" + b"abc\n" * 2**16, monkeypatch, repaired) >= 4


def test_a_long_step_is_not_begun_if_it_might_overrun(monkeypatch):
    monkeypatch.setattr(pauses, "thread_time", lambda: 0)
    start = b"Content-Type: text/plain; charset=windows-1255\n\n"
    assert within(0.005, read_zones, start + b"\xff" * 1000).text
    with pytest.raises(OutOfTimeError):
        within(0.005, read_zones, start + b"\xff" * 2**20)


def test_a_long_text_with_few_accents_is_no_long_step(monkeypatch):
    monkeypatch.setattr(pauses, "thread_time", lambda: 0)
    message = b"Content-Type: text/plain; charset=iso-8859-1\n\n" + b"word " * 2**17 + b"caf\xe9"
    assert within(0.005, read_zones, message).text.endswith("café".encode())


@pytest.mark.parametrize("unit", [b"AAA\n", b"AAAA"], ids=["lines", "one line"])
def test_the_brief_digest_takes_no_more_steps_for_a_longer_body(monkeypatch, unit):
    small, large = (
        pauses_in(b"\n" + unit * 2**power, monkeypatch, brief_digest) for power in (16, 20)
    )
    assert small == large


def test_the_search_for_an_ending_pauses_at_least_once_in_64_kb(monkeypatch):
    assert pauses_in(b"\na" + b">" * 2**20, monkeypatch, brief_digest) >= 16


def test_the_interpreter_gets_control_in_a_pause():
    """It runs signal handlers at the very points where it lets other threads in."""
    places = []
    message = ATTACHMENT + b"--c\n" * 2**22
    handler = signal.signal(signal.SIGVTALRM, lambda _, frame: places.append(frame.f_code.co_name))
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
        read_zones(message)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    assert "pause" in places


def test_an_attachment_is_passed_over_in_one_step(monkeypatch):
    assert pauses_in(ATTACHMENT + b"AAAA\n" * 2**20, monkeypatch) <= 1


def test_a_deadline_stops_one_reading_and_no_other():
    with pytest.raises(OutOfTimeError):
        within(1e-9, read_zones, ham(1))
    assert read_zones(ham(1)) == within(60, read_zones, ham(1))
