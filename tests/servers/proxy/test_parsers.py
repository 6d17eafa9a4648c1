import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.errors import ProtocolError
from spamd.servers.proxy import data as data_module
from spamd.servers.proxy.commands import MAX_LINE_BYTES, CommandParser, parse_path
from spamd.servers.proxy.data import DataParser, on_the_wire
from spamd.servers.proxy.replies import MAX_REPLY_BYTES, Reply, ReplyParser
from tests.support.sender import stuffed
from tests.support.splits import cut_anywhere


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.binary(max_size=3), max_size=40).map(b"".join)


COMMANDS = soup(
    b"MAIL FROM:", b"rcpt to:", b"NOOP", b"<", b">", b'"', b"\\", b" ", b"\r", b"\n", b"\r\n"
)
DATA = soup(b"\r\n", b"\r", b"\n", b".", b"\r\n.", b"\r\n.\r\n", b"text")
REPLIES = soup(b"250 ok\r\n", b"250-more\r\n", b"550 ", b"354", b"250-", b"\r", b"\n", b"\r\n")


def commands_in(chunks):
    parser, commands = CommandParser(), []
    for chunk in chunks:
        parser.feed(chunk)
        commands += iter(parser.take, None)
    return commands, parser.take_rest()


def message_in(chunks):
    parser = DataParser()
    for number, chunk in enumerate(chunks, 1):
        if (rest := parser.feed(chunk)) is not None:
            return parser.size, parser.take(), rest + b"".join(chunks[number:])
    return None


def replies_in(chunks):
    parser = ReplyParser()
    try:
        for chunk in chunks:
            parser.feed(chunk)
    except ProtocolError:
        return [*parser.ready, "error"]
    return list(parser.ready)


@pytest.mark.parametrize(
    ("parse", "inputs"), [(commands_in, COMMANDS), (message_in, DATA), (replies_in, REPLIES)]
)
@settings(max_examples=500)
@given(st.data())
def test_a_parser_gives_the_same_however_its_input_is_split(parse, inputs, draw):
    data = draw.draw(inputs)
    for chunks in (draw.draw(cut_anywhere(data)), [bytes([byte]) for byte in data]):
        assert parse(chunks) == parse([data])


@given(COMMANDS)
def test_no_command_that_may_be_passed_on_holds_a_line_end(data):
    for command in commands_in([data + b"\r\n"])[0]:
        assert not command.verb or not set(command.line) & set(b"\r\n\0")


@given(st.sampled_from([b"MAIL FROM:", b"RCPT TO:<"]), COMMANDS)
def test_a_path_keeps_its_line_whatever_it_holds(start, rest):
    path = parse_path(start + rest)
    assert path is None or (path.line == start + rest and path.declared_size >= 0)


def test_bare_lf_ends_commands_only_until_the_client_has_used_crlf():
    commands, _ = commands_in([b"NOOP\nNOOP\r\nNOOP a\nQUIT\r\n"])
    assert [command.verb for command in commands] == ["NOOP", "NOOP", ""]


@pytest.mark.parametrize(
    ("line", "address", "size"),
    [
        (b"MAIL FROM:<>", "", 0),
        (b"mail from: <Bo@Example.net> size=12 BODY=8BITMIME", "Bo@Example.net", 12),
        (b"MAIL FROM:bo@example.net SIZE=7", "bo@example.net", 7),
        (b'MAIL FROM:<"a> SIZE=9 \\"b"@example.net>', '"a> SIZE=9 \\"b"@example.net', 0),
        (b"RCPT TO:<@a.example,@b.example:ana@example.org>", "ana@example.org", 0),
        (b"RCPT TO:<ana@[IPv6:::1]>", "ana@[IPv6:::1]", 0),
        ("RCPT TO:<安娜@例子.example>".encode(), "安娜@例子.example", 0),
        (b"RCPT TO:<Postmaster>", "Postmaster", 0),
    ],
)
def test_paths(line, address, size):
    path = parse_path(line)
    assert (path.address, path.declared_size) == (address, size)


@pytest.mark.parametrize(
    "line", [b"MAIL", b"MAIL FROM:", b"MAIL TO:<a@b>", b"RCPT TO:<a@b", b'RCPT TO:<"a@b>']
)
def test_what_is_no_path(line):
    assert parse_path(line) is None


@given(DATA)
def test_data_agrees_with_reading_line_by_line(data):
    lines = (data + b"\r\n.\r\n").split(b"\r\n")
    end = lines.index(b".")
    message = b"".join(line.removeprefix(b".") + b"\r\n" for line in lines[:end])
    rest = b"\r\n".join(lines[end + 1 :])
    assert message_in([data + b"\r\n.\r\n"]) == (len(message), message, rest)


@given(
    st.lists(soup(b"\r\n", b".", b"text").filter(lambda x: b"\n" not in x.replace(b"\r\n", b"")))
)
def test_what_goes_out_is_stuffed_across_parts_and_slices(parts):
    parts = [*parts, b"\r\n"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data_module, "SLICE_BYTES", 3)
        assert b"".join(on_the_wire(parts)) == stuffed(b"".join(parts))


@given(REPLIES)
def test_a_reply_goes_back_to_the_sender_as_that_one_reply(data):
    for reply in replies_in([data]):
        if reply != "error":
            assert replies_in([reply.text]) == [reply]
            assert reply.text.count(b"\r") == reply.text.count(b"\n")


def test_replies():
    assert replies_in([b"250-a\r\n250 b\r\n354\n250-a\r\n550 b\r\n"]) == [
        Reply(250, b"250-a\r\n250 b\r\n"),
        Reply(354, b"354 \r\n"),
        "error",
    ]


@pytest.mark.parametrize("filler", [b"x", b"250-\r\n"])
def test_an_endless_reply_is_refused(filler):
    assert replies_in([b"250-", *[filler * 1024] * (MAX_REPLY_BYTES // 1024)]) == ["error"]


def test_an_endless_command_is_refused():
    with pytest.raises(ProtocolError):
        commands_in([b"x" * 1024] * (MAX_LINE_BYTES // 1024))
