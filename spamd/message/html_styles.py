# cython: language_level=3, binding=False
"""Tells from a `style` attribute whether an element's text is shown."""

import cython
from cython import Py_ssize_t, p_const_uchar
from cython.cimports.libc.string import memchr

from spamd.message import html_words

GONE = cython.declare(cython.int, html_words.GONE)
INVISIBLE = cython.declare(cython.int, html_words.INVISIBLE)
TINY = cython.declare(cython.int, html_words.TINY)


def visibility(style: bytes, hidden: cython.int, undisplayed: cython.bint) -> int:
    """Why text in this style is hidden, given why its parent's is; 0 if it shows.

    `undisplayed` is the element's `hidden` attribute. Of two declarations, the later counts.
    """
    data = cython.cast(p_const_uchar, style)  # Python ends it with a NUL, which stops each loop
    end: Py_ssize_t = len(style)
    clear: cython.bint = False
    flat: cython.bint = False
    capped: cython.bint = False
    clipped: cython.bint = False
    at: Py_ssize_t = 0
    while at < end:
        name: p_const_uchar = skip_space(data + at)
        if value := value_of(name, b"display"):
            undisplayed = after(value, b"none") != cython.NULL
        elif value := value_of(name, b"opacity"):
            clear = 0 <= number(value) < 0.05
        elif value := value_of(name, b"visibility"):
            if after(value, b"hidden") or after(value, b"collapse"):
                hidden |= INVISIBLE
            elif after(value, b"visible"):
                hidden &= ~INVISIBLE
        elif (value := value_of(name, b"font-size")) or (value := value_of(name, b"font")):
            hidden = with_font_size(value, hidden)
        elif value := value_of(name, b"height"):
            flat = number(value) == 0
        elif value := value_of(name, b"max-height"):
            capped = number(value) == 0
        elif value := value_of(name, b"overflow"):
            clipped = after(value, b"hidden") != cython.NULL
        found = cython.cast(p_const_uchar, memchr(data + at, ord(";"), end - at))
        at = found - data + 1 if found else end
    return hidden | GONE if undisplayed or clear or (clipped and (flat or capped)) else hidden


@cython.cfunc
@cython.exceptval(check=False)
def with_font_size(value: p_const_uchar, hidden: cython.int) -> cython.int:
    size: cython.double = number(value)
    unit: p_const_uchar = value
    while unit[0] in b"0123456789.":
        unit += 1
    if size == 0 or (0 < size <= 1 and (after(unit, b"px") or after(unit, b"pt"))):
        return hidden | TINY
    if after(unit, b"em") or after(unit, b"%") or after(unit, b"inherit"):
        return hidden
    return hidden & ~TINY


@cython.cfunc
@cython.exceptval(check=False)
def number(text: p_const_uchar) -> cython.double:
    """The number that starts this text, or -1."""
    if text[0] not in b"0123456789.":
        return -1
    total: cython.double = 0
    while ord("0") <= text[0] <= ord("9"):
        total = total * 10 + (text[0] - ord("0"))
        text += 1
    scale: cython.double = 1
    if text[0] == ord("."):
        text += 1
        while ord("0") <= text[0] <= ord("9"):
            scale *= 0.1
            total += scale * (text[0] - ord("0"))
            text += 1
    return total


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def value_of(declaration: p_const_uchar, name: bytes) -> p_const_uchar:
    """The value, if the declaration is of this property."""
    rest: p_const_uchar = after(declaration, name)
    if not rest:
        return cython.NULL
    rest = skip_space(rest)
    return skip_space(rest + 1) if rest[0] == ord(":") else cython.NULL


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def after(text: p_const_uchar, word: bytes) -> p_const_uchar:
    """What follows, if the text starts with this lower-case word in any case."""
    letters = cython.cast(p_const_uchar, word)
    while letters[0]:
        if text[0] | 32 != letters[0]:
            return cython.NULL
        text += 1
        letters += 1
    return text


@cython.cfunc
@cython.exceptval(check=False)
def skip_space(text: p_const_uchar) -> p_const_uchar:
    while text[0] in b" \t\r\n":
        text += 1
    return text
