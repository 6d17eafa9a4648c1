import encodings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.message.characters import tidy
from spamd.message.charsets import CODECS, UNKNOWN, as_utf8, codec_for
from spamd.message.excerpts import excerpt, shared
from tests.message.building import ENCODERS, part, text_of

RUSSIAN = "Привет, как дела? А у нас все хорошо с Windows"
CHARSETS = ["utf-8", "gb18030", "iso-2022-jp", "koi8-r", "windows-1251", "utf-7"]


@pytest.mark.parametrize("encoding", ENCODERS)
@pytest.mark.parametrize("charset", CHARSETS)
def test_s2_text_is_the_same_in_every_charset_and_encoding(charset, encoding):
    assert text_of(part(RUSSIAN.encode(charset), f"text/plain; charset={charset}", encoding)) == (
        RUSSIAN
    )


@pytest.mark.parametrize("lines", [300, 90_001])
@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
@pytest.mark.parametrize("charset", ["gb18030", "iso-2022-jp", "shift_jis", "utf-16"])
def test_s2_a_budget_does_not_garble_long_text(charset, encoding, lines):
    text = "".join(f"日本語の文章{number}番目です\n" for number in range(lines))
    encoded = part(text.encode(charset), f"text/plain; charset={charset}", encoding)
    assert text_of(encoded) == text_of(part(text))


@pytest.mark.parametrize("charset", ["x-nonsense", "zlib", "punycode", "idna", "unicode_escape"])
def test_s2_an_unknown_charset_or_one_that_is_not_text_is_still_read(charset):
    assert text_of(part(b"caf\xe9 \\u0041", f"text/plain; charset={charset}")) == "café \\u0041"


def test_names_from_mail_never_reach_the_codec_registry():
    known = set(encodings._cache)
    assert {codec_for(b"made-up-%d" % number) for number in range(1000)} == {UNKNOWN}
    assert set(encodings._cache) == known


@given(st.binary(), st.sampled_from(sorted(CODECS)))
def test_every_codec_gives_valid_utf8(data, codec):
    out = as_utf8(data, codec)
    assert out.decode().encode() == out


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"aGVsbG8", "hello"),
        (b"aGV*s\n bG8=", "hello"),
        (b"aGU=\nbGxv", "hello"),
        (b"aGVsbG8=\n-- \nThe footer of a list", "hello"),
    ],
)
def test_sloppy_base64(body, expected):
    assert text_of(b"Content-Transfer-Encoding: BASE64\n\n" + body) == expected


def test_sloppy_quoted_printable():
    body = b"so= \t\r\nft =c3=A9 100=% end="
    assert text_of(b"Content-Transfer-Encoding: quoted-printable\n\n" + body) == "soft é 100=% end"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("  Keep \t Case\u00a0\u2003here \n\n \n next\x00 ", "Keep Case here\nnext"),
        ("vi\u200bag\u00adr\u202ea\ufe0f p\u2060i\U000e0041lls", "viagra pills"),
        ("ｃｈｅａｐ 𝐩𝐢𝐥𝐥𝐬 ﬁrst ⓝⓞⓦ", "cheap pills first now"),
        ("Frее саsinο bоnus, а сору", "Free casino bonus, a copy"),
        ("Купите Viаgrа у нас", "Купите Viagra у нас"),
        ("s\u0336a\u0336l\u0336e\u0336 cafe\u0301", "sale café"),
        (RUSSIAN, RUSSIAN),
        ("Привет\nа\nсор", "Привет\nа\nсор"),
        ("Καλημέρα και το νερό", "Καλημέρα και το νερό"),
    ],
)
def test_s4_disguises_are_undone_and_real_scripts_stay(written, read):
    assert text_of(part(written)) == read


def test_s4_respelled_long_text_is_cut_like_the_original():
    text = " ".join(f"cheap offer {number}" for number in range(2000))
    respelled = "\u200b".join(text).translate(str.maketrans("ceapo", "сеаро"))
    assert text_of(part(respelled)) == text_of(part(text))


@given(st.text())
def test_tidy_text_is_no_longer_and_stays_tidy(text):
    tidied = tidy(text.encode())
    assert len(tidied) <= len(text.encode())
    assert tidy(tidied) == tidied
    assert all(line == " ".join(line.split()) != "" for line in tidied.decode().splitlines())


@given(st.lists(st.text("aé日 ")), st.integers(0, 80))
def test_excerpts_fit_and_are_whole_characters(texts, budget):
    fitted = shared([text.encode() for text in texts], budget)
    assert len(b"\n".join(filter(None, fitted)).decode().encode()) <= budget


def test_an_excerpt_is_whole_words_from_both_ends():
    assert excerpt(b"one two three four five six seven", 22) == b"one two three\nseven"
