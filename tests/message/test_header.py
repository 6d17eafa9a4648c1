import pytest

from spamd.message import budgets
from spamd.message.fields import field_values, looks_like_mail
from spamd.message.received import is_local_hop, sending_address
from spamd.message.zones import read_zones
from tests.message.building import HEADER

OUTSIDE = b"from a.example (a.example [192.0.2.1]) by mx.example.org with ESMTP"
LEFT_OUT = (
    "X-Spam-Flag X-Spamd-Result X-Rspamd-Score X-Bogosity X-DSPAM-Result X-CRM114-Status "
    "X-Microsoft-Antispam X-MS-Exchange-Organization-SCL X-Virus-Scanned X-Site-MailScanner Status "
    "X-Status X-UID X-Keywords X-IMAPbase X-Mozilla-Status X-Gmail-Labels Content-Length Lines "
    "Return-Path Delivered-To Envelope-To X-Envelope-From X-Sieve ARC-Seal"
)


def header_of(fields):
    return read_zones(fields + b"\nbody\n").header.decode().split("\n")


def test_a_field_is_one_line():
    fields = b"SUBJECT :  Two\r\n\t Lines \r\nX-Note: =?utf-8?q?a=0Afrom:_b?=\nTo:\n"
    assert header_of(fields) == ["subject:Two Lines", "x-note:a from: b", "to:"]


@pytest.mark.parametrize("name", LEFT_OUT.split())
def test_verdicts_and_the_marks_of_delivery_are_left_out(name):
    assert header_of(name.encode() + b": yes\n more\nTo: a\n") == ["to:a"]


def test_of_a_signature_only_the_signer_stays():
    fields = b"DKIM-Signature: v=1; a=rsa-sha256;\n d=example.net; s=one; bh=AAAA; b=BBBB\n"
    assert header_of(fields) == ["dkim-signature:a=rsa-sha256 d=example.net s=one"]


@pytest.mark.parametrize(
    ("value", "local"),
    [
        (OUTSIDE, False),
        (b"from localhost (localhost [127.0.0.1]) by mx ([192.0.2.9])", True),
        (b"from localhost (localhost [IPv6:::1]) by mx", True),
        (b"from mx ([10.0.0.2]) by store with LMTPS id 1", True),
        (b"by mx (Postfix, from userid 1000) id 1; Fri, 1 Jan 2027 10:00:00", True),
        (b"from ana by mx with local (Exim 4.96)", True),
        (b"from a (a [IPv6:2001:db8::1]) by mx", False),
        (b"from unknown (HELO a) (192.0.2.1) by mx", False),
        # What the client says of itself does not make it local.
        (b"from [127.0.0.1] (unknown [192.0.2.1]) by mx", False),
        (b"from [192.0.2.1] (helo=[127.0.0.1]) by mx", False),
        (b"from by (unknown [192.0.2.1]) by mx", False),
    ],
)
def test_local_hops(value, local):
    assert is_local_hop(value) is local


@pytest.mark.parametrize(
    ("value", "address"),
    [
        (OUTSIDE, "192.0.2.1"),
        (b"from [10.0.0.1] (a [192.0.2.1]) (Authenticated sender: b@10.0.0.2) by mx", "192.0.2.1"),
        (b"from a (root@a [IPv6:2001:db8::1] (may be forged)) by mx", "2001:db8::1"),
        (b"from a.example ([192.0.2.1]:4711 helo=[10.0.0.1]) by mx", "192.0.2.1"),
        (b"from [192.0.2.1] (port=4711 helo=[10.0.0.1]) by mx", "192.0.2.1"),
        (b"from unknown (HELO 10.0.0.1) (192.0.2.1) by mx", "192.0.2.1"),
        (b"from a by mx ([192.0.2.9])", ""),
        (b"from", ""),
    ],
)
def test_the_sending_address_is_the_one_that_the_server_recorded(value, address):
    assert sending_address(value) == address


def test_only_leading_local_hops_are_left_out():
    hops = [b"by store", OUTSIDE, b"by laptop"]
    fields = b"".join(b"Received: %s\n" % hop for hop in hops)
    assert header_of(fields) == ["received:" + hop.decode() for hop in hops[1:]]


def test_the_first_hop_keeps_its_address_when_every_field_is_too_long():
    names = b"From To Cc Sender Reply-To Subject Date Message-ID List-Id X-Mailer".split()
    hop = b"from %s (unknown [192.0.2.1]) by mx %s" % (b"h" * 900, b"for <a> " * 200)
    lines = header_of(b"Received: %s\n" % hop + b"".join(n + b": x" * 500 + b"\n" for n in names))
    assert "[192.0.2.1]" in lines[0]
    assert [line.partition(":")[0] for line in lines[1:]] == [n.decode().lower() for n in names]
    assert len("\n".join(lines)) <= budgets.HEADER_ZONE


@pytest.mark.parametrize("name", [b"X-Junk-%d", b"Comments: %d", b"X-Spam-%d"])
@pytest.mark.parametrize("count", [5000, 50_000])
def test_t9_junk_fields_hide_no_key_field(name, count):
    junk = b"".join(name % number + b": padding padding\n" for number in range(count))
    own = HEADER + b"Received: " + OUTSIDE + b"\nList-Id: <a>\nContent-Type: text/plain\n"
    for fields in (junk + own, own + junk, junk + own + junk):
        assert set(header_of(own)) <= set(header_of(fields))


def test_t9_other_fields_survive_at_either_end_of_the_junk():
    lines = header_of(b"X-First: a\n" + b"X-Junk: padding\n" * 7000 + b"X-Last: z\n")
    assert (lines[0], lines[-1]) == ("x-first:a", "x-last:z")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b"=?ISO-8859-1?Q?a?= b", "a b"),
        (b"=?ISO-8859-1?Q?a_b?=\n =?ISO-8859-2?Q?_=B1?=", "a b ą"),
        (b"=?utf-8?B?ww==?= =?utf-8?b?qQ?=", "é"),
        (b"=?koi8-r*ru?B?zcnS?=", "мир"),
        (b"=?nonsense?Q?caf=E9?=", "café"),
        (b"=?utf-8?x?a?= =?", "=?utf-8?x?a?= =?"),
        ("café".encode(), "café"),
        (b"caf\xe9", "café"),
        ("日本".encode("iso-2022-jp"), "日本"),
    ],
)
def test_values_are_decoded(value, expected):
    assert field_values(b"Subject: %s\n\n" % value, "Subject") == [expected]


def test_values_come_in_order_and_from_the_header_only():
    assert field_values(b"To: a\nTopic: x\nTO: b\n\nTo: c\n", "to") == ["a", "b"]


def test_a_raw_subject_is_read_in_the_charset_of_the_body():
    message = "Subject: мир\nContent-Type: text/plain; charset=koi8-r\n\n".encode("koi8-r")
    assert read_zones(message).text.decode() == "мир"


@pytest.mark.parametrize(
    ("data", "is_mail"),
    [
        (b"Subject: hi\n\nhello", True),
        (b"X-First: a\r\nfrom : b", True),
        (b"", False),
        (b"\x89PNG\r\n\x1a\n", False),
        (b"%PDF-1.4\nSubject: a\n", False),
        (b"PK\x03\x04", False),
        (b"Dear Ana,\nFrom: me\n", False),
        (b"From the start, it rained.\n\nThen it stopped.\n", False),
        (b"state_dir: /var/lib/spamd\nworkers: 2\n", False),
    ],
)
def test_what_looks_like_mail(data, is_mail):
    assert looks_like_mail(data) is is_mail
