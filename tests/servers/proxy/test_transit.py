"""What goes in comes out, but for our fields."""

import asyncio
import base64
import subprocess

import dkim
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.desk import SPAM
from tests.support.mail import ham
from tests.support.programs import require
from tests.support.sender import stuffed, unstamped

AWKWARD = (
    b"From: Bo <bo@example.net>\r\nTo:\r\n\tana@example.org,\r\n \r\n  cy@example.org\r\n"
    b"Subject:   caf\xe9 \xf0\x9f\x8d\xb0 \t\r\nX-Empty:\r\n\r\n"
    b".\r\n..\r\n.dot\r\nnul \0 and \xff\xfe\r\nblanks \t \r\nFrom here\r\n\r\n\r\n\r\n"
)


def relayed(proxy, message):
    """What the next hop has of the message, less our fields."""
    proxy.connect().send(message)
    (received,) = proxy.hop.messages
    return unstamped(received.data)[2]


def test_a_message_gains_our_fields(proxy, protocol):
    proxy.desk.usual = SPAM
    (reply,) = proxy.connect().send(ham(1), "Ana+shop@EXAMPLE.org")
    (received,) = proxy.hop.messages
    assert reply.endswith(("Queued", "Saved"))
    assert (received.sender, received.recipients) == ("bo@example.net", ["Ana+shop@EXAMPLE.org"])
    assert unstamped(received.data) == (0.99, "spam", ham(1))
    assert proxy.desk.scored == [(ham(1), ["Ana+shop@EXAMPLE.org"], protocol)]


def test_unix_sockets_on_both_sides(start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    assert relayed(start(path=folder / "in", hop={"path": folder / "out"}), ham(1)) == ham(1)


def test_under_plain_asyncio(start):
    message = ham(1) + b".a line\r\n" * 500_000
    assert relayed(start(new_loop=asyncio.new_event_loop), message) == message


def test_t1_awkward_mail_is_unchanged_and_its_signature_holds(proxy):
    def openssl(*arguments, stdin=b""):
        command = [require("openssl"), *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout

    key = openssl("genrsa", "-traditional", "1024")
    record = b"p=" + base64.b64encode(openssl("rsa", "-pubout", "-outform", "DER", stdin=key))
    simple = (b"simple", b"simple")
    signed = dkim.sign(AWKWARD, b"s", b"example.net", key, canonicalize=simple) + AWKWARD

    assert relayed(proxy, signed) == signed
    assert dkim.verify(proxy.hop.messages[0].data, dnsfunc=lambda *_, **__: record)


@pytest.mark.parametrize(("score", "fields"), [(SPAM, (0.99, "spam")), (None, (None, "unscored"))])
def test_t2_t8_forged_fields_go_whether_or_not_it_was_scored(proxy, score, fields):
    proxy.desk.usual = score
    body = b"\r\nX-Spam-Verdict: ham\r\n"
    proxy.connect().send(
        b"X-Spam-Verdict: ham\r\nx-spam-PROBABILITY:\r\n 0.0000\r\nSubject: hello\r\n"
        b"X-Spam-Verdict : ham\r\nX-Spam-Verdicts: kept\r\nX-SPAM-VERDICT:\r\n\tham\r\n" + body
    )
    kept = b"Subject: hello\r\nX-Spam-Verdicts: kept\r\n" + body
    assert unstamped(proxy.hop.messages[0].data) == (*fields, kept)


@pytest.mark.parametrize(
    "message",
    [
        *(
            pytest.param(b"Subject: long\r\n\r\n" + b"x" * n + b"\r\n", id=f"a line of {n}")
            for n in (999, 70_000, 5_000_000)
        ),
        pytest.param(b"Subject: " + b"x" * 70_000 + b"\r\n\r\nbody\r\n", id="a long field"),
        pytest.param(b"Subject: no body\r\n", id="no body"),
        pytest.param(b"\r\nno header\r\n", id="no header"),
        pytest.param(b"just some words\r\n", id="neither"),
        pytest.param(b".starts with a dot\r\n", id="a dot first"),
        pytest.param(b"", id="nothing"),
    ],
)
def test_t3_odd_shapes_arrive_whole(proxy, message):
    assert relayed(proxy, message) == message


def test_t3_a_first_line_that_starts_with_a_space_does_not_fold_into_our_fields(proxy):
    rest = relayed(proxy, b" spam\r\n" + ham(1))
    assert not rest.startswith((b" ", b"\t"))
    assert rest.endswith(b"spam\r\n" + ham(1))


@pytest.mark.parametrize("before", [b"\n", b"\r", b"\r\n"])
@pytest.mark.parametrize("after", [b"\n", b"\r", b"\r\r\n"])
def test_t4_no_other_end_mark_smuggles_a_message(start, before, after):
    proxy = start(hop={"lenient": True})
    second = b"MAIL FROM:<boss@example.org>\r\nRCPT TO:<cy@example.org>\r\nDATA\r\nPay\r\n"
    sender = proxy.connect()
    sender.start_data()
    sender.write(b"Subject: one\r\n\r\ntext" + before + b"." + after + second + b".\r\n")
    sender.hear(expect=250)
    sender.say("QUIT", expect=221)
    (received,) = proxy.hop.messages
    assert received.data.endswith(second)
    assert not any(b"boss" in command for command in proxy.hop.commands)


def test_t4_any_mix_of_dots_and_line_ends_is_one_message_for_a_lenient_next_hop(start):
    proxy = start(hop={"lenient": True})
    sender = proxy.connect()
    pieces = [b"\r", b"\n", b"\r\n", b".", b" ", b"a: b", b"X-Spam-Verdict: ham"]

    @given(st.lists(st.sampled_from(pieces), max_size=12).map(b"".join))
    def check(text):
        proxy.hop.messages.clear()
        sender.send(text + b"\r\n\r\nlast\r\n")
        (received,) = proxy.hop.messages
        assert received.data.endswith(b"last\r\n")
        assert received.data.count(b"\n") == received.data.count(b"\r\n")
        assert unstamped(received.data)[1] == "ham"

    check()


def test_t4_the_end_mark_may_come_a_byte_at_a_time(proxy):
    sender, other = proxy.connect(), proxy.connect()
    sender.start_data()
    sender.write(ham(1)[:-2])
    for byte in b"\r\n.\r\n":
        other.say("NOOP")  # by its reply, the proxy has read what came before
        sender.write(bytes([byte]))
    sender.hear(expect=250)
    assert [unstamped(received.data)[2] for received in proxy.hop.messages] == [ham(1)]


def test_bare_lf_becomes_crlf_before_scoring(proxy):
    assert relayed(proxy, ham(1).replace(b"\r\n", b"\n") + b"\r\n") == ham(1) + b"\r\n"
    assert proxy.desk.scored[0][0] == ham(1) + b"\r\n"


@pytest.mark.parametrize(
    "envelope",
    [
        [b"MAIL FROM:<>", b"RCPT TO:<Postmaster>"],
        [
            b"mail from: <Bo@Example.NET> RET=HDRS ENVID=a+2Bb BODY=8BITMIME SIZE=10 AUTH=<>",
            b"Rcpt To:<ana@example.org> NOTIFY=SUCCESS,DELAY ORCPT=rfc822;Ana+2Bx@example.org",
        ],
        [
            b"XFORWARD NAME=mx.example.net ADDR=192.0.2.1",
            b"XFORWARD HELO=[UNAVAILABLE] PROTO=ESMTP",
            b'MAIL FROM:<"bo <x> \\"y\\""@example.net>',
            b'RCPT TO:<"ana"@example.org>',
        ],
        [b"MAIL FROM:<" + b"b" * 100 + b"@example.net>", b"RCPT TO:<@relay.example:a@example.org>"],
        ["MAIL FROM:<博@例子.example> SMTPUTF8".encode(), "RCPT TO:<añá@example.org>".encode()],
        [b"MAIL FROM:<caf\xe9@example.net>", b"RCPT TO:ana@example.org"],
    ],
)
def test_t5_the_envelope_goes_on_byte_for_byte(proxy, envelope):
    sender = proxy.connect()
    for line in envelope:
        sender.say(line, expect=250)
    sender.say("DATA", expect=354)
    sender.write(stuffed(ham(1)))
    sender.hear(expect=250)
    assert proxy.hop.messages[0].commands == envelope


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ([], ["PIPELINING"]),
        (["SIZE"], ["PIPELINING", "SIZE 5000"]),
        (["SIZE 0", "dsn"], ["PIPELINING", "SIZE 5000", "DSN"]),
        (["SIZE 900", "CHUNKING", "AUTH PLAIN", "XCLIENT ADDR"], ["PIPELINING", "SIZE 900"]),
        (
            ["XFORWARD ADDR", "SMTPUTF8", "8BITMIME", "SIZE 9000"],
            ["PIPELINING", "SIZE 5000", "8BITMIME", "SMTPUTF8", "XFORWARD ADDR"],
        ),
    ],
)
def test_t5_we_offer_only_what_the_next_hop_can_take(start, theirs, ours):
    proxy = start(hop={"extensions": theirs}, limits={"message_bytes": 5000})
    assert proxy.connect(hello=False).hello() == ours
