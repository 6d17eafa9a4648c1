# cython: cdivision=True
"""Cuts a zone into the sequences that the models read: tokens of characters, and lines of words."""

import re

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

# What each byte stands for as a character, and what each of ASCII does in a word: 0 ends it.
_LOWER = bytes(range(256)).lower()
_AS_CHARACTER = cython.declare(bytes, re.sub(rb"\d", b"0", re.sub(rb"[\0- ]", b" ", _LOWER)))
_AS_LETTER = cython.declare(bytes, re.sub(rb"[^a-z0-9$]", b"\0", _LOWER))


def characters_of(zone: bytes, tag: cython.uint) -> Sequences:
    """A sequence for each token between blanks, with a space to end it.

    Symbol `n` stands for byte `n` of the zone. Letters are in lower case and every digit is 0,
    so that dates, prices and ids show their form.
    """
    length: cython.size_t = len(zone) + 1 if zone else 0  # the NUL that ends all bytes is a blank
    text = cython.cast(cython.p_const_uchar, PyBytes_AS_STRING(zone))
    result = Sequences(_room(length), _room(length), _room(length))
    symbols, positions, tags = _numbers(result[0]), _numbers(result[1]), _numbers(result[2])
    as_character = cython.cast(cython.p_const_uchar, PyBytes_AS_STRING(_AS_CHARACTER))
    position: cython.uint = 0
    at: cython.size_t
    for at in range(length):
        symbol: cython.uint = as_character[text[at]]
        symbols[at], positions[at], tags[at] = symbol, position, tag
        position = (position + 1) & -(symbol != ord(" "))
    return result


def words_of(zone: bytes, tag: cython.uint, of_fields: cython.bint) -> tuple[Sequences, bytes]:
    """A sequence for each line, and where each word starts and ends in the zone.

    A word is a run of letters and digits, in lower case. In a script without spaces each
    character is a word. A field's name is its first word, and tags the others.
    """
    length: cython.uint = len(zone)
    text = cython.cast(cython.p_const_uchar, PyBytes_AS_STRING(zone))
    rooms = _room(length + 1), _room(length), _room(length), _room(2 * length)
    symbols, positions = _numbers(rooms[0]), _numbers(rooms[1])
    tags, spans = _numbers(rooms[2]), _numbers(rooms[3])
    line_tag: cython.uint = tag
    position: cython.uint = 0
    words: cython.uint = 0
    at: cython.uint = 0
    while at < length:
        start: cython.uint = at
        if text[at] == ord("\n"):
            position = 0
        elif of_fields and position == 0:
            line_tag = tag
            while at < length and text[at] != ord(":") and text[at] != ord("\n"):
                line_tag = (line_tag ^ text[at]) * _FNV_PRIME
                at += 1
            symbols[words] = line_tag
        else:
            at = _scan_word(text, start, length, symbols + words)
        if at == start:
            at += 1 if text[at] < 128 else _width(text, at, length)
        else:
            positions[words], tags[words] = position, line_tag
            spans[2 * words], spans[2 * words + 1] = start, at
            position += 1
            words += 1
    size: cython.Py_ssize_t = 4 * words
    return Sequences(rooms[0][:size], rooms[1][:size], rooms[2][:size]), rooms[3][: 2 * size]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _scan_word(
    text: cython.p_const_uchar, start: cython.uint, length: cython.uint, symbol: cython.p_uint
) -> cython.uint:
    """Hash the word at `start` into `symbol`, and return its end: `start`, if there is none."""
    word: cython.uint = _FNV_BASIS
    at: cython.uint = start
    as_letter = cython.cast(cython.p_const_uchar, PyBytes_AS_STRING(_AS_LETTER))
    letter: cython.uint
    while True:
        while letter := as_letter[text[at]]:  # the NUL that ends all bytes stops it
            word = (word ^ letter) * _FNV_PRIME
            at += 1
        if text[at] < 128:
            break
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
def _room(count: cython.Py_ssize_t) -> bytes:
    room: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * count)
    return room


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _numbers(room: bytes) -> cython.p_uint:
    return cython.cast(cython.p_uint, PyBytes_AS_STRING(room))
