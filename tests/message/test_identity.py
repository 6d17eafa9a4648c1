import re
from hashlib import sha256

import pytest
from hypothesis import given, settings

from spamd.message.digest import brief_digest, digest, digests
from spamd.message.stamp import repaired
from spamd.message.zones import read_zones
from tests.message.building import HEADER, any_mail, multipart, part, sent

RECEIVED = b"Received: from a.example (a.example [192.0.2.1])\n\tby mx.example.org; Fri\n"
LONG = "".join(f"line {number} of some length, ü\nFrom here\n" for number in range(40_000))
DELIVERY = (
    b"Return-Path: <bo@example.net>\nDelivered-To: ana@example.org\nX-Original-To: a@example.org\n"
    b"Received: from mx.example.org ([10.0.0.2])\n\tby store with LMTP id 1\n"
    b"Received: from localhost (localhost [127.0.0.1])\n\tby mx.example.org (Postfix) id 2\n"
    b"Status: RO\nX-UID: 7\nContent-Length: 9\nX-Spam-Status: No\nX-Virus-Scanned: yes\n"
)


def view(message):
    return *digests(message), read_zones(message)


def rebuilt_by_a_milter(message):
    header, _, body = message.partition(b"\n\n")
    return re.sub(rb"(?m)^([\w-]+): ", rb"\1:", header) + b"\n\n" + body


@pytest.mark.parametrize(
    "stored",
    [
        lambda message: message.replace(b"\n", b"\r\n"),
        lambda message: message + b"\n\r\n \n",
        lambda message: message.rstrip(),
        lambda message: DELIVERY + sent(message),
        lambda message: b"From bo@example.net Fri Jan  1 10:00:00 2027\n" + message,
        lambda message: sent(b"\xef\xbb\xbf" + message),
        lambda message: message.replace(b"\nFrom ", b"\n>From "),
        rebuilt_by_a_milter,
    ],
)
@pytest.mark.parametrize(
    "entity",
    [
        part("Noon?\nFrom Bo\n"),
        part(LONG, encoding="quoted-printable"),
        multipart([part(LONG, "text/html", "base64"), part(bytes(99), "image/png", "base64")]),
        multipart([part(f"part {number}") for number in range(25_000)]),
    ],
    ids=["short", "long", "html", "crowded"],
)
def test_l10_a_message_is_the_same_as_received_and_as_stored(entity, stored):
    message = RECEIVED + HEADER + entity
    assert view(stored(message)) == view(message)


@given(any_mail)
def test_l10_relaying_changes_neither_digest_nor_zones(message):
    assert view(sent(repaired(message))) == view(message)


@pytest.mark.parametrize(
    "message",
    [b" To: a\n\nb", b"\r\r\nb", b"To: a\nno field\nX-Spam-Verdict: ham\n\nb", b"To: a\r.\rb\n"],
)
def test_l10_the_repairs_keep_the_identity(message):
    assert view(sent(repaired(message))) == view(message)


def test_l4_the_body_and_each_identifying_field_count():
    message = b"Message-ID: <1>\nFrom: 2\nDate: 3\nSubject: 4\n\n5\n" + b"a" * 200_000 + b"6\n"
    others = [message.replace(b"%d" % number, b"x") for number in range(1, 7)]
    assert len({digest(each) for each in [message, *others]}) == 7
    assert len(digest(message)) == 16


@settings(max_examples=50)
@given(any_mail)
def test_l10_relaying_keeps_the_brief_digest_however_the_body_ends(ending):
    message = HEADER + b"\n" + b"a line\n" * 10_000 + ending
    assert brief_digest(sent(repaired(message))) == brief_digest(message) != digest(message)


def test_the_brief_digest_leaves_out_only_the_middle_of_a_long_body():
    filler = b"a line\n" * 10_000
    message = b"Subject: 1\n\n2\n" + filler + b"3\n" + filler + b"4\n" + b"> abcd\n\n" * 1023
    others = [message.replace(b"%d" % number, b"x") for number in range(1, 5)]
    same = [brief_digest(other) == brief_digest(message) for other in others]
    assert same == [False, False, True, False]
    assert digest(others[2]) != digest(message)


def test_both_digests_are_the_same_up_to_64_kb_of_body():
    message = HEADER + b"\n" + b"a" * 2**16
    assert brief_digest(message) == digest(message)
    assert brief_digest(message + b"b") != digest(message + b"b")


def test_the_digest_of_a_long_message_stays_as_stores_hold_it():
    message = b"Message-ID: <1>\r\nSubject: 2\r\n\r\n" + b"a line \r\n" * 30_000
    assert (
        digest(message) == sha256(b"<1>\n\n\n2\n" + b"a line\n" * 29_999 + b"a line").digest()[:16]
    )
