# cython: language_level=3, binding=False
"""Reduces text to the characters that a reader sees."""

import cython
from cython import Py_ssize_t, p_const_uchar, p_uchar, uchar
from cython.cimports.libc.string import memcpy

# What becomes of a character beyond ASCII. Each is looked up when it is first met.
UNSEEN = cython.declare(uchar, 0)
KEPT = cython.declare(uchar, 1)
REPLACED = cython.declare(uchar, 2)
DROPPED = cython.declare(uchar, 3)
SPACE = cython.declare(uchar, 4)
LAST_ASSIGNED = cython.declare(cython.int, 0x3FFFF)  # then come ignorable and private characters
FATES = cython.declare(bytearray, bytearray(LAST_ASSIGNED + 1))
REPLACEMENTS: dict[int, bytes] = {}

# Unicode's default-ignorable code points, where they are not in the category of format marks.
IGNORABLE = (
    (0x034F, 0x034F),
    (0x115F, 0x1160),
    (0x17B4, 0x17B5),
    (0x180B, 0x180F),
    (0x2065, 0x2065),
    (0x3164, 0x3164),
    (0xFE00, 0xFE0F),
    (0xFFA0, 0xFFA0),
)
BRAILLE_BLANK = 0x2800


def tidy(text: bytes) -> bytes:
    """Collapse white space, drop empty lines and what does not show, and fold compatibility forms.

    The result is never longer than the text, which is valid UTF-8.
    """
    data = cython.cast(p_const_uchar, text)
    fates = cython.cast(p_uchar, FATES)
    end: Py_ssize_t = len(text)
    buffer = bytearray(end)
    out = cython.cast(p_uchar, buffer)
    size: Py_ssize_t = 0
    at: Py_ssize_t = 0
    in_word: cython.bint = False
    while at < end:
        byte: uchar = data[at]
        if ord(" ") <= byte < 127:
            # No branch here: the processor cannot guess where words end.
            out[size] = byte
            size += in_word | (byte != ord(" "))
            in_word = byte != ord(" ")
            at += 1
            continue
        width: Py_ssize_t = 1 if byte < 0xC0 else 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
        if at + width > end:
            break
        code: cython.int = code_point(data + at, width)
        if code > LAST_ASSIGNED:
            code = 0
        if fates[code] == UNSEEN:
            fates[code] = fate_of(code)
        if fates[code] == KEPT:
            memcpy(out + size, data + at, width)
            size += width
            in_word = True
        elif fates[code] == REPLACED:
            replacement: bytes = REPLACEMENTS[code]
            if len(replacement) <= width:
                memcpy(out + size, cython.cast(p_const_uchar, replacement), len(replacement))
                size += len(replacement)
                in_word = True
        elif fates[code] == SPACE:
            if in_word:
                out[size] = ord(" ")
                size += 1
                in_word = False
            if byte == ord("\n") and size > 0:
                out[size - 1] = ord("\n")
        at += width
    return out[: size if in_word or size == 0 else size - 1]


def may_be_disguised(text: bytes) -> bool:
    """Whether it has a character from U+0240 to U+05BF: a combining mark, Greek or Cyrillic."""
    data = cython.cast(p_const_uchar, text)
    found: uchar = 0
    at: Py_ssize_t
    for at in range(len(text)):
        found |= (data[at] >= 0xC9) & (data[at] <= 0xD6)
    return found != 0


@cython.cfunc
@cython.exceptval(check=False)
def code_point(data: p_const_uchar, width: Py_ssize_t) -> cython.int:
    code: cython.int = data[0] if width == 1 else data[0] & (0x7F >> width)
    at: Py_ssize_t
    for at in range(1, width):
        code = code << 6 | data[at] & 0x3F
    return code


@cython.cfunc
def fate_of(code: cython.int) -> uchar:
    if code < 0x80:
        return SPACE if chr(code).isspace() else DROPPED
    import unicodedata  # most mail never needs it

    character = chr(code)
    if character.isspace() or code == BRAILLE_BLANK:
        return SPACE
    if unicodedata.category(character) in ("Cc", "Cf", "Cs"):
        return DROPPED
    for first, last in IGNORABLE:
        if first <= code <= last:
            return DROPPED
    folded = unicodedata.normalize("NFKC", character)
    if folded == character or " " in folded or len(folded.encode()) > len(character.encode()):
        return KEPT
    REPLACEMENTS[code] = folded.encode()
    return REPLACED
