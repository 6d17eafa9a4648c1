# cython: cdivision=True
"""Cuts a zone into the sequences that the models read: tokens of characters, and lines of words."""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import Py_UNICODE_ISALNUM, Py_UNICODE_TOLOWER

from spamd.models.contexts import Sequences

CHARACTER_ALPHABET = 256  # a character is a byte of UTF-8

_BETWEEN = cython.declare(cython.int, 0)
_IN_WORD = cython.declare(cython.int, 1)
_ALONE = cython.declare(cython.int, 2)
_FNV_BASIS = cython.declare(cython.uint, 2166136261)
_FNV_PRIME = cython.declare(cython.uint, 16777619)


def characters_of(zone: bytes, tag: cython.uint) -> Sequences:
    """A sequence for each token between blanks, with a space to end it.

    Symbol `n` stands for byte `n` of the zone.
    """
    length: cython.uint = len(zone) + 1 if zone else 0  # the NUL that ends all bytes is a blank
    text = cython.cast(cython.p_const_uchar, PyBytes_AS_STRING(zone))
    symbols, ends = _room(length), _room(length)
    symbol, end = _numbers(symbols), _numbers(ends)
    count: cython.uint = 0
    at: cython.uint
    for at in range(length):
        symbol[at] = _lower(max(text[at], 32))
        end[count] = at + 1
        count += text[at] <= 32
    tags = _room(count)
    each_tag = _numbers(tags)
    for at in range(count):
        each_tag[at] = tag
    return Sequences(symbols, ends[: 4 * count], tags)


def words_of(zone: bytes, tag: cython.uint, of_fields: cython.bint) -> tuple[Sequences, bytes]:
    """A sequence for each line, and where each word starts and ends in the zone.

    A word is a run of letters and digits, in lower case. In a script without spaces each
    character is a word. A field's name is its first word, and tags the others.
    """
    length: cython.uint = len(zone)
    text = cython.cast(cython.p_const_uchar, PyBytes_AS_STRING(zone))
    symbols, spans = _room(length + 1), _room(2 * length + 2)
    ends, tags = _room(length), _room(length)
    symbol, span = _numbers(symbols), _numbers(spans)
    words: cython.uint = 0
    lines: cython.uint = 0
    at: cython.uint = 0
    while at < length:
        line_tag: cython.uint = tag
        start: cython.uint = at
        if of_fields and text[at] != ord("\n"):
            while at < length and text[at] != ord(":") and text[at] != ord("\n"):
                line_tag = (line_tag ^ text[at]) * _FNV_PRIME
                at += 1
            symbol[words], span[2 * words], span[2 * words + 1] = line_tag, start, at
            words += 1
            at += text[at] == ord(":")
        while at < length and text[at] != ord("\n"):
            start = at
            at = _scan_word(text, start, length, symbol + words)
            if at == start:
                at += _width(text, at, length)
            else:
                span[2 * words], span[2 * words + 1] = start, at
                words += 1
        _numbers(ends)[lines], _numbers(tags)[lines] = words, line_tag
        lines += 1
        at += 1
    sequences = Sequences(symbols[: 4 * words], ends[: 4 * lines], tags[: 4 * lines])
    return sequences, spans[: 8 * words]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _scan_word(
    text: cython.p_const_uchar, start: cython.uint, length: cython.uint, symbol: cython.p_uint
) -> cython.uint:
    """Hash the word at `start` into `symbol`, and return its end: `start`, if there is none."""
    word: cython.uint = _FNV_BASIS
    at: cython.uint = start
    while at < length:
        letter: cython.uint = _lower(text[at])
        if letter < 128:
            if not (
                ord("a") <= letter <= ord("z") or ord("0") <= letter <= ord("9") or letter == 36
            ):
                break  # 36 is the dollar sign
            word = (word ^ letter) * _FNV_PRIME
            at += 1
            continue
        width: cython.uint = _width(text, at, length)
        letter = _code_point(text + at, width)
        role: cython.int = _role(letter)
        if role == _BETWEEN or (role == _ALONE and at > start):
            break
        word = (word ^ cython.cast(cython.uint, Py_UNICODE_TOLOWER(letter))) * _FNV_PRIME
        at += width
        if role == _ALONE:
            break
    symbol[0] = word
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _role(letter: cython.uint) -> cython.int:
    if (
        0x0E00 <= letter < 0x10A0  # Thai, Lao, Tibetan, Burmese
        or 0x1780 <= letter < 0x1800  # Khmer
        or 0x20A0 <= letter < 0x20D0  # currencies
        or 0x2600 <= letter < 0x27C0  # dingbats
        or 0x3040 <= letter < 0xA000  # kana and Han
        or 0xF900 <= letter < 0xFB00  # more Han
        or letter >= 0x1F000  # emoji, and rare Han
    ):
        return _ALONE
    # Accents, and the vowel signs of Hebrew, Arabic and the scripts of India, are not "letters".
    is_mark: cython.bint = (
        0x0300 <= letter < 0x0370
        or 0x0591 <= letter < 0x05BE
        or 0x064B <= letter < 0x0660
        or (0x0900 <= letter < 0x0E00 and not 0x0964 <= letter <= 0x0965)
    )
    return _IN_WORD if is_mark or Py_UNICODE_ISALNUM(letter) else _BETWEEN


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _width(text: cython.p_const_uchar, at: cython.uint, length: cython.uint) -> cython.uint:
    first: cython.uint = text[at]
    width: cython.uint = 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)
    return min(width, length - at)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _code_point(text: cython.p_const_uchar, width: cython.uint) -> cython.uint:
    letter: cython.uint = text[0] & (0x7F >> width)
    at: cython.uint
    for at in range(1, width):
        letter = (letter << 6) | (text[at] & 0x3F)
    return letter


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _lower(byte: cython.uint) -> cython.uint:
    return byte + 32 * (ord("A") <= byte <= ord("Z"))


@cython.cfunc
@cython.inline
def _room(count: cython.Py_ssize_t) -> bytes:
    room: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * count)
    return room


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _numbers(room: bytes) -> cython.p_uint:
    return cython.cast(cython.p_uint, PyBytes_AS_STRING(room))
