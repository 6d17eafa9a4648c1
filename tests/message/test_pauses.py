import pytest

from spamd.message import pauses
from spamd.message.pauses import OutOfTimeError, within
from spamd.message.zones import read_zones
from tests.support.mail import ham

MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"
ATTACHMENT = MULTIPART + b"--b\nContent-Type: image/png\n\n"


def pauses_in(message, monkeypatch):
    """The clock is read once to set the deadline, and then at each pause."""
    readings = []
    monkeypatch.setattr(pauses, "thread_time", lambda: readings.append(0) or 0)
    within(1, read_zones, message)
    return len(readings) - 1


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        (b"", b"A: b\n"),
        (b"A: b\n", b" folded\n"),
        (b"\n", b"text\n"),
        (b"Content-Transfer-Encoding: base64\n\n", b"AAAA"),
        (MULTIPART, b"--b\nContent-Type: a/b\n\n"),
        (ATTACHMENT, b"--c\n"),
    ],
    ids=["fields", "folds", "text", "one line", "parts", "false boundaries"],
)
def test_reading_pauses_at_least_once_in_64_kb(monkeypatch, start, unit):
    assert pauses_in(start + unit * (2**18 // len(unit)), monkeypatch) >= 4


def test_an_attachment_is_passed_over_in_one_step(monkeypatch):
    assert pauses_in(ATTACHMENT + b"AAAA\n" * 2**20, monkeypatch) <= 1


def test_a_deadline_stops_one_reading_and_no_other():
    with pytest.raises(OutOfTimeError):
        within(1e-9, read_zones, ham(1))
    assert read_zones(ham(1)) == within(60, read_zones, ham(1))
