from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.errors import InputError
from spamd.reports.corpus import read_index


@pytest.mark.parametrize(
    "text",
    [
        b"spam data/1\nham ../my mail/2\n",
        b"\xef\xbb\xbfspam data/1 \r\n\r\nham ../my mail/2\t\r\n \r\n",
        b"Spam\tdata/1\nHAM  ../my mail/2",
    ],
)
def test_an_index_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "index").write_bytes(text)
    assert read_index(tmp_path / "index") == [
        (tmp_path / "data/1", "spam"),
        (tmp_path / "../my mail/2", "ham"),
    ]


@pytest.mark.parametrize("line", [b"spam", b"junk data/2", b"ham a\0b", b"\xff\xfe"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "index").write_bytes(b"spam data/1\n" + line)
    with pytest.raises(InputError, match="line 2"):
        read_index(tmp_path / "index")


@given(st.lists(st.sampled_from([b"spam ", b"ham ", b"\n", b"\r"]) | st.binary(max_size=5)))
def test_any_bytes_give_entries_or_a_clear_error(tmp_path, pieces):
    (tmp_path / "index").write_bytes(b"".join(pieces))
    with suppress(InputError):
        for path, label in read_index(tmp_path / "index"):
            assert label in ("spam", "ham")
            assert b"\0" not in bytes(path)
