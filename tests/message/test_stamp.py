import email
import re

import pytest
from hypothesis import given

from spamd.labels import Verdict
from spamd.message.stamp import is_own_field, own_fields, repaired, stamped, stamped_verdict
from tests.message.building import SPAM, any_mail, sent, soup

OURS = b"X-Spam-Probability: 0.9973\r\nX-Spam-Verdict: spam\r\n"


def test_our_fields():
    assert own_fields(SPAM) == [("X-Spam-Probability", "0.9973"), ("X-Spam-Verdict", "spam")]
    assert own_fields(None) == [("X-Spam-Verdict", "unscored")]
    assert is_own_field(b"x-SPAM-verdict ")
    assert not is_own_field(b"X-Spam-Verdict-2")


@pytest.mark.parametrize(
    "message",
    [
        b"Subject: a\r\n\tb \r\n\r\n\xff\0\r\n.\r\n\r\n",
        b"Subject: no body\r\n",
        b"\r\nno header\r\n",
        b"no header and no empty line\r\n",
        b"X-Spam-Verdict-2: a\r\nSubject: a\r\n X-Spam-Verdict: ham\r\n\r\nX-Spam-Verdict: ham\r\n",
        b"Subject: " + b"a" * 5_000_000 + b"\r\n\r\n",
        b"",
    ],
    ids=range(7),
)
def test_t3_a_message_is_not_changed_or_copied(message):
    assert repaired(message) is message
    ours, rest = stamped(message, SPAM)
    assert ours == OURS
    assert rest is message


def test_our_fields_end_as_the_lines_of_the_message_do():
    assert sent(b"To: a\n\nb\r\n", None) == b"X-Spam-Verdict: unscored\nTo: a\n\nb\r\n"


@pytest.mark.parametrize(
    "forged",
    [
        b"X-Spam-Verdict: ham\r\n",
        b"x-spam-VERDICT:ham\r\nX-SPAM-PROBABILITY: 0\r\nX-Spam-Verdict: ham\r\n",
        b"X-Spam-Verdict:\r\n ham\r\n\t \r\n really\r\n",
        b"X-Spam-Probability \t: 0.0\r\n",
    ],
)
@pytest.mark.parametrize("above", [b"", b"To: a\r\n", b"To: a\r\nnot a field\r\n"])
def test_t2_forged_fields_are_removed(above, forged):
    below = b"Subject: a\r\n\r\n" + forged
    assert sent(above + forged + below) == OURS + above + below


def test_t3_a_first_line_with_a_space_does_not_fold_into_our_field():
    assert sent(b" ham\r\nTo: a\r\n\r\nb\r\n") == OURS + b"\r\n ham\r\nTo: a\r\n\r\nb\r\n"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (b"a\n.\nb", b"a\r\n.\r\nb"),
        (b"\na\r\n", b"\r\na\r\n"),
        (b"a\r.\rb", b"a . b"),
        (b"a\r\n.\rb", b"a\r\n. b"),
        (b"a\r.\r\nb", b"a .\r\nb"),
        (b"a\r.\nb", b"a .\r\nb"),
        (b"a\r.\r.\rb", b"a . . b"),
        (b"To: a\rx-spam-verdict: ham\r\n\r\n", b"To: a x-spam-verdict: ham\r\n\r\n"),
    ],
)
def test_t4_line_ends_are_repaired(message, expected):
    assert repaired(message) == expected


@pytest.mark.parametrize("message", [b"a\rb.\r.c\r", b"To: a\r\n\r\nb\rX-Spam-Verdict: ham\r\n"])
def test_a_harmless_bare_cr_stays(message):
    assert repaired(message) is message


@given(soup([b"\r", b"\n", b"\r\n", b".", b"a"]))
def test_t4_every_lone_dot_is_one_that_dot_stuffing_sees(message):
    mended = repaired(message)
    assert repaired(mended) is mended
    assert not re.search(rb"(?<!\r)\n", mended)
    assert re.split(rb"[\r\n]", mended).count(b".") == mended.split(b"\r\n").count(b".")
    assert re.sub(rb"[\r ]", b"", mended) == re.sub(rb"[\r ]", b"", message)


@given(any_mail)
def test_t2_a_reader_finds_only_our_fields(message):
    out = sent(repaired(message))
    parsed = email.message_from_bytes(out)
    assert parsed.get_all("X-Spam-Verdict") == ["spam"]
    assert parsed.get_all("X-Spam-Probability") == ["0.9973"]
    header = out.partition(b"\r\n\r\n")[0]
    assert len(re.findall(rb"(?i)[\r\n]x-spam-(?:verdict|probability)\s*:", header)) == 1


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        (b"Return-Path: <>\n" + sent(b"To: a\n\nb"), Verdict.SPAM),
        (b"x-spam-verdict:\n HAM \n", Verdict.HAM),
        (sent(b"To: a\n\nb", None), None),
        (b"To: a\n\nX-Spam-Verdict: spam\n", None),
    ],
)
def test_the_verdict_that_a_message_carries(message, verdict):
    assert stamped_verdict(message) is verdict
