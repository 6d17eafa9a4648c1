import bz2
import gzip
import io
import lzma
import os
import sys
import threading
import tracemalloc

import lz4.block
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from spamd.errors import InputError
from spamd.mailboxes import mbox
from spamd.mailboxes.files import count_hint, messages_in, read_message
from tests.message.building import soup

LIMIT = 1_000_000
ONE = b"Subject: one\n\nHello.\n"
TWO = b"Subject: two\n\nGoodbye.\n"
ENVELOPE = b"From bo@example.net Fri Jan  1 10:00:00 2027\n"
MBOX = ENVELOPE + ONE + b"\n" + ENVELOPE + TWO + b"\n"


def dovecot_lz4(data, size=65536):
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    blocks = (lz4.block.compress(piece, store_size=False) for piece in pieces)
    framed = b"".join(len(block).to_bytes(4) + block for block in blocks)
    return b"Dovecot-LZ4\x0d\x2a\x9b\xc5" + size.to_bytes(4) + framed


compressors = pytest.mark.parametrize(
    "compress",
    [
        gzip.compress,
        bz2.compress,
        lambda data: lzma.compress(data, preset=0),
        zstandard.compress,
        dovecot_lz4,
    ],
    ids=["gz", "bz2", "xz", "zstd", "lz4"],
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, data):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "wb") as file:
        file.write(data)
    return name


def found(*paths, limit=LIMIT):
    return [
        (name, str(each) if isinstance(each, InputError) else each)
        for name, each in messages_in(paths, limit)
    ]


@pytest.mark.parametrize("before", [b"", b"\xef\xbb\xbf", ENVELOPE, b"\xef\xbb\xbfFrom bo\r\n"])
def test_a_file_as_people_save_it(before):
    assert read_message(write("a", before + ONE), LIMIT) == ONE
    assert found("a") == [("a", ONE)]


@compressors
def test_l8_compressed_files_are_read(compress):
    message = ONE + os.urandom(150_000).hex().encode()
    assert read_message(write("a", compress(message)), LIMIT) == message
    assert found(write("b", compress(MBOX))) == [("b:1", ONE), ("b:2", TWO)]


@compressors
def test_l8_a_bomb_is_refused_in_little_memory(compress):
    write("a", compress(ONE + bytes(40_000_000)))
    tracemalloc.start()
    try:
        assert found("a") == [("a", "a: larger than the limit of 1,000,000 bytes")]
        with pytest.raises(InputError, match="a: larger than the limit"):
            read_message("a", LIMIT)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


@compressors
def test_l7_a_compressed_file_that_is_cut_short_is_no_message(compress):
    with pytest.raises(InputError, match="a: cannot be decompressed"):
        read_message(write("a", compress(ONE * 20)[:-5]), LIMIT)


@compressors
@given(damage=st.binary(min_size=1, max_size=8), at=st.integers(0, 60))
def test_a_damaged_file_gives_a_message_or_an_error(compress, damage, at):
    data = compress(ONE * 3)
    assert len(found(write("a", data[:at] + damage + data[at + len(damage) :]))) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not mail: it is empty"),
        (b"%PDF-1.4\n", "not mail"),
        (b"CRYPTED\x03\x07\x02", "encrypted"),
        (b"2 M1e C6b2a1f00\n\x01\x02N", "in Dovecot's mdbox"),
        (ONE + bytes(LIMIT), "larger than the limit"),
    ],
    ids=range(5),
)
def test_l8_a_bad_file_is_named_with_its_cause_and_the_batch_goes_on(data, cause):
    with pytest.raises(InputError, match=f"^a: {cause}") as error:
        read_message(write("a", data), LIMIT)
    assert found("a", "missing", write("b", ONE)) == [
        ("a", str(error.value)),
        ("missing", "missing: No such file or directory"),
        ("b", ONE),
    ]


def test_a_message_may_be_as_large_as_the_limit():
    assert found(write("a", ONE), write("b", ENVELOPE + ONE + b"\n"), limit=len(ONE)) == [
        ("a", ONE),
        ("b", ONE),
    ]


def test_l7_a_link_is_refused_on_request():
    os.symlink(write("a", ONE), "link")
    assert read_message("link", LIMIT) == ONE
    with pytest.raises(InputError, match=r"^link: "):
        read_message("link", LIMIT, follow_symlinks=False)


def test_a_fifo_is_read_only_when_it_is_named():
    write("folder/a", ONE)
    os.mkfifo("folder/pipe")
    assert found("folder") == [("folder/a", ONE)]
    assert count_hint(["folder/pipe"]) is None
    with pytest.raises(InputError, match="not a regular file"):
        read_message("folder/pipe", LIMIT)
    writer = threading.Thread(target=write, args=("folder/pipe", TWO))
    writer.start()
    assert found("folder/pipe") == [("folder/pipe", TWO)]
    writer.join()


def test_l7_folders_and_maildirs_give_only_their_mail_in_order():
    mail = ["in/a", "in/b/c", "in/m/.Junk/cur/1:2,S", "in/m/cur/2", "in/m/new/3", "in/z"]
    others = ["in/.DS_Store", "in/m/tmp/4", "in/m/dovecot.index", "in/m/subscriptions"]
    for name in reversed(mail + others):
        write(name, ONE)
    os.symlink("..", "in/b/loop")
    assert found("in") == [(name, ONE) for name in mail]
    assert count_hint(["in", "in/a"]) == len(mail) + 1


def test_the_messages_of_an_mbox_are_numbered():
    assert found(write("a", MBOX)) == [("a:1", ONE), ("a:2", TWO)]
    assert found(write("d", MBOX.replace(ENVELOPE, b"From bo@example.net\n")))[1] == ("d:2", TWO)
    assert found(write("b.mbox", ENVELOPE + ONE)) == [("b.mbox:1", ONE)]
    assert found(write("c", MBOX.replace(b"\n", b"\r\n")))[1][1] == TWO.replace(b"\n", b"\r\n")


def test_a_body_is_not_split_at_from_and_its_quoting_is_undone():
    body = b"\nFrom 9:00 to 10:30\nNote: this\n\n" + ENVELOPE + b"no field\n"
    write("a", ENVELOPE + ONE + body + b">From me\n>>From you\n")
    assert found("a") == [("a", ONE + body + b"From me\n>From you\n")]


def test_a_message_over_the_limit_does_not_stop_an_mbox():
    write("a", ENVELOPE + ONE + bytes(3 * LIMIT) + b"\n" + MBOX)
    assert [each for _, each in found("a")] == [
        "a:1: larger than the limit of 1,000,000 bytes",
        ONE,
        TWO,
    ]


@pytest.mark.parametrize(
    ("data", "expected"), [(ONE, [("-", ONE)]), (MBOX, [("-:1", ONE), ("-:2", TWO)])]
)
def test_standard_input(monkeypatch, data, expected):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert found("-") == expected


@given(soup([ENVELOPE, ONE, b"\n", b"\r\n", b"From ", b">", b"a" * 700]), st.integers(1, 1500))
def test_an_mbox_splits_the_same_however_it_arrives(rest, size):
    data = ENVELOPE + rest
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    assert list(mbox.split(chunks, 2000)) == list(mbox.split(iter([data]), 2000))
