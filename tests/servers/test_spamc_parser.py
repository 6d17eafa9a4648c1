import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.errors import InputError, ProtocolError
from spamd.labels import Score, Verdict
from spamd.servers.spamc.reply import points
from spamd.servers.spamc.request import MAX_HEAD_BYTES, Command, Request, RequestReader
from tests.support.spamc_client import request
from tests.support.splits import cut_anywhere, damaged

LIMIT = 1000


def read(*pieces, limit=LIMIT):
    reader = RequestReader(limit)
    for piece in pieces:
        if whole := reader.feed(piece):
            return whole
    return reader.end()


def outcome(*pieces):
    try:
        return read(*pieces)
    except (InputError, ProtocolError) as error:
        return type(error)


@st.composite
def requests(draw):
    """The bytes of a request, and the message in it."""
    message = payload = draw(st.binary(max_size=200) | st.just(b"a" * LIMIT))
    fields = {"User": draw(st.sampled_from([None, "root", "ana@example.org"]))}
    if draw(st.booleans()):
        payload, fields["Compress"] = zlib.compress(message), "zlib"
    if draw(st.booleans()):
        fields["Content_length"] = None
    command = draw(st.sampled_from(["CHECK", "REPORT_IFSPAM", "PROCESS", "TELL"]))
    return request(command, payload, **fields), message


@given(requests(), st.data())
def test_the_message_comes_out_however_the_request_is_split(example, data):
    whole, message = example
    assert read(*data.draw(cut_anywhere(whole))).message == message
    assert read(*(bytes([byte]) for byte in whole)) == read(whole)


@given(requests().flatmap(lambda example: damaged(example[0])) | st.binary(), st.data())
def test_fuzzed_input_gives_one_outcome_however_it_is_split(whole, data):
    assert outcome(*data.draw(cut_anywhere(whole))) == outcome(whole)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"PING SPAMC/1.2\r\n", Request(Command.PING, (1, 2), {}, b"")),
        (b"CHECK SPAMC/1.0\r\nTo: a\r\n", Request(Command.CHECK, (1, 0), {}, b"To: a\r\n")),
        (b"CHECK SPAMC/1.5\r\n\r\nTo: a", Request(Command.CHECK, (1, 5), {}, b"To: a")),
        (
            b"REPORT SPAMC/1.2 \nCONTENT-LENGTH:2 \n\nab and more",
            Request(Command.REPORT, (1, 2), {"content-length": "2"}, b"ab"),
        ),
    ],
)
def test_old_and_sloppy_clients(data, expected):
    assert read(data) == expected


@pytest.mark.parametrize(
    ("data", "error", "reason"),
    [
        (b"GET / HTTP/1.1\r\n", ProtocolError, "first line"),
        (b"DANCE SPAMC/1.5\r\n", ProtocolError, "none of PING"),
        (b"CHECK SPAMC/1.5\r\nUser: a", ProtocolError, "blank line"),
        (b"CHECK SPAMC/1.5\r\nnonsense\r\n\r\n", ProtocolError, "no colon"),
        (b"C" * MAX_HEAD_BYTES, ProtocolError, "head is over"),
        (request("CHECK", User="a" * MAX_HEAD_BYTES), ProtocolError, "head is over"),
        (request("CHECK", Content_length=-1), ProtocolError, "not a number"),
        (request("CHECK", Content_length="9" * 5000), ProtocolError, "not a number"),
        (request("CHECK", b"abc", Content_length=4), ProtocolError, "is 4, but 3 came"),
        (request("CHECK", b"abc", Compress="gzip"), ProtocolError, "not zlib"),
        (request("CHECK", b"abc", Compress="zlib"), InputError, "not a zlib stream"),
        (request("CHECK", zlib.compress(b"abc")[:-2], Compress="zlib"), InputError, "cut short"),
        (request("CHECK", Content_length=LIMIT + 1), InputError, "message_bytes"),
        (request("CHECK", b"a" * (LIMIT + 1), Content_length=None), InputError, "message_bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_named(data, error, reason):
    with pytest.raises(error, match=reason):
        read(data)


def test_a_compressed_message_of_megabytes_comes_out_whole():
    message = b"\0" * (3 * 2**20 + 1)
    data = request("CHECK", zlib.compress(message), Compress="zlib")
    assert read(data, limit=len(message)).message == message


def test_t10_a_zlib_bomb_stops_at_the_limit():
    bomb = request("CHECK", zlib.compress(bytes(64 * 2**20)), Compress="zlib")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="message_bytes"):
            read(bomb, limit=2**20)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("log_odds", "verdict", "expected"),
    [
        (2.1973, Verdict.SPAM, "5.0"),
        (4.1973, Verdict.SPAM, "7.0"),
        (2.19, Verdict.UNSURE, "4.9"),
        (-7.8, Verdict.HAM, "-5.0"),
        (9.0, Verdict.UNSURE, "4.9"),  # too few lessons to say
        (1e300, Verdict.SPAM, "999.9"),
        (float("-inf"), Verdict.HAM, "-999.9"),
    ],
)
def test_points_reach_five_exactly_when_the_verdict_is_spam(log_odds, verdict, expected):
    assert f"{points(Score(verdict, 0.5, log_odds), 0.9):.1f}" == expected
