from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.features.tokens import characters_of, words_of


def words(text, of_fields=False):
    zone = text.encode()
    edges = array("I", words_of(zone, 0, of_fields)[1])
    return [zone[start:end].decode() for start, end in zip(edges[::2], edges[1::2], strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Win $100, now!", "Win $100 now"),
        ("https://a.example/x?y=1", "https a example x y 1"),
        ("«Привет», мир", "Привет мир"),
        ("免费获取iPhone。今すぐ", "免 费 获 取 iPhone 今 す ぐ"),
        ("ฟรี", "ฟ ร ี"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("5€ 🎉🎉", "5 € 🎉 🎉"),
    ],
)
def test_s2_words_in_each_script(text, expected):
    assert words(text) == expected.split()


def test_letter_case_does_not_matter():
    assert (
        words_of("ÉTÉ Привет".encode(), 0, False)[0] == words_of("été привет".encode(), 0, False)[0]
    )


def test_a_field_name_is_one_word_and_tags_the_rest_of_its_line():
    zone = "list-id:news\nsubject:news"
    assert words(zone, of_fields=True) == ["list-id", "news", "subject", "news"]
    symbols, positions, tags = (array("I", part) for part in words_of(zone.encode(), 0, True)[0])
    assert symbols[1] == symbols[3]
    assert tags[0] == tags[1] != tags[2] == tags[3]
    assert list(positions) == [0, 1, 0, 1]


def test_characters_are_cut_at_blanks():
    symbols, positions, _ = (array("I", part) for part in characters_of(b"Hi 42!\nx", 0))
    assert bytes(list(symbols)) == b"hi 00! x "
    assert list(positions) == [0, 1, 2, 0, 1, 2, 3, 0, 1]


@given(st.binary() | st.text().map(str.encode), st.booleans())
def test_any_bytes_give_words_that_lie_in_order_within_them(zone, of_fields):
    sequences, spans = words_of(zone, 0, of_fields)
    edges = list(array("I", spans))
    assert edges == sorted(edges)
    assert all(edge <= len(zone) for edge in edges)
    assert {len(part) for part in sequences} == {2 * len(edges)}
    assert len(characters_of(zone, 0).symbols) == 4 * (len(zone) + bool(zone))
