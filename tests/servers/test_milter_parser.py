import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.errors import ProtocolError
from spamd.servers.milter.conversation import Conversation
from spamd.servers.milter.draft import Mail
from spamd.settings import Limits
from tests.support import mail
from tests.support.milter_client import content, envelope, greeting, options, packet
from tests.support.splits import cut_anywhere, damaged

LIMITS = Limits(message_bytes=2000, recipients=3)
MESSAGE = mail.message("Lunch", "Noon?", fields="X-Folded: a\n\tb\nX-Tight:c\n")


def wire(*events):
    return b"".join(packet(*event) for event in events)


def converse(*pieces):
    """The mails that come out, all that is said in reply, and the error that ends it."""
    conversation, mails = Conversation(LIMITS, "mx.example.org"), []
    try:
        for piece in pieces:
            conversation.receive(piece)
            while one := conversation.next_mail():
                mails.append(one)
                conversation.stamp(one, None)
    except ProtocolError as error:
        return mails, conversation.take_output(), str(error)
    return mails, conversation.take_output(), None


def mails_of(*events):
    mails, _, error = converse(wire(options(), *events))
    assert error is None
    return mails


SESSION = wire(
    options(),
    *greeting(b"11.2.3.4"),
    *envelope(),
    *content(b"X-Spam-Verdict: ham\r\n" + MESSAGE),
    (b"A", b""),
    *envelope(),
    *content(MESSAGE),
    (b"Q", b""),
)
EVENTS = st.tuples(
    st.sampled_from([bytes([letter]) for letter in b"ABCDEHKLMNOQRTUZ"]),
    st.binary(max_size=20) | st.just(b"x-spam-verdict\0ham\0") | st.just(b"a\x004..::\0"),
)


@given(cut_anywhere(SESSION))
def test_a_session_is_the_same_however_it_is_split(pieces):
    assert converse(*pieces) == converse(SESSION)


def test_a_session_is_the_same_byte_by_byte():
    mails, output, error = converse(*(bytes([byte]) for byte in SESSION))
    assert (mails, output, error) == converse(SESSION)
    assert (len(mails), error) == (2, None)


@given(damaged(SESSION) | st.lists(EVENTS).map(lambda events: wire(options(), *events)), st.data())
def test_fuzzed_input_gives_one_outcome_however_it_is_split(whole, data):
    assert converse(*data.draw(cut_anywhere(whole))) == converse(whole)


def test_the_message_is_put_together_exactly():
    mails = mails_of(*greeting(), *envelope(), *content(MESSAGE))
    assert mails == [Mail(MESSAGE, ["ana@example.org"], [])]


def test_the_last_chunk_may_come_with_the_end():
    [one] = mails_of((b"L", b"To\0 a\0"), (b"B", b"one "), (b"E", b"two\r\n"))
    assert one.message == b"To: a\r\n\r\none two\r\n"


def test_an_aborted_message_leaves_nothing_behind():
    aborted = [*envelope(["cy@example.org"]), (b"L", b"X-Spam-Verdict\0 ham\0"), (b"A", b"")]
    mails = mails_of(*aborted, *envelope(), *content(MESSAGE))
    assert mails == [Mail(MESSAGE, ["ana@example.org"], [])]


@pytest.mark.parametrize(
    ("address", "helo", "origin"),
    [
        (b"11.2.3.4", b"far.example", b"far.example (client.example.net [11.2.3.4])"),
        (b"IPv6:2a00::1", b"far", b"far (client.example.net [IPv6:2a00::1])"),
        (b"11.2.3.4", b"[10.0.0.1]\r\nTo: x", b"10.0.0.1Tox (client.example.net [11.2.3.4])"),
        (b"11.2.3.4", b"", b"unknown (client.example.net [11.2.3.4])"),
        (b"127.0.0.1", b"far.example", None),
        (b"::1", b"far.example", None),
        (b"::ffff:10.0.0.1", b"far.example", None),
        (b"192.168.0.7", b"far.example", None),
        (b"1.2.3", b"far.example", None),
    ],
)
def test_a_client_on_the_internet_is_scored_with_a_received_field(address, helo, origin):
    [one] = mails_of(*greeting(address, helo), *envelope(), *content(MESSAGE))
    received = b"Received: from %b by mx.example.org\r\n" % origin if origin else b""
    assert one.message == received + MESSAGE


def test_a_client_without_a_name_is_unknown_as_in_postfixs_own_field():
    [one] = mails_of((b"C", b"[11.2.3.4]\x004..11.2.3.4\0"), *content(MESSAGE))
    assert b"(unknown [11.2.3.4])" in one.message


def test_the_next_client_on_a_connection_is_not_taken_for_the_last():
    local = [(b"K", b""), (b"C", b"localhost\0U")]
    [one] = mails_of(*greeting(b"11.2.3.4"), *local, *envelope(), *content(MESSAGE))
    assert one.message == MESSAGE


def test_too_many_recipients_get_the_sites_score():
    [one] = mails_of(*envelope(["ana@example.org"] * 4 + ["cy@example.org"]), *content(MESSAGE))
    assert one.recipients == []


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"EHLO mx.example.org\r\n", "claims 1162366031 bytes"),
        (bytes(4), "claims 0 bytes"),
        (wire((b"M", b"<>\0")), "did not negotiate"),
        (wire((b"O", b"\0\0\0\6")), "cut short"),
        (wire(options(actions=0x01)), "add and remove"),
        (wire(options(), (b"Z", b"")), "unknown command 0x5a"),
    ],
)
def test_a_broken_peer_is_named(data, reason):
    assert reason in converse(data)[2]
