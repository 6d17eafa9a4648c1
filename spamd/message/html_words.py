"""The vocabulary of HTML: its elements, its character references, and its ways to hide text."""

from functools import lru_cache

# The traits of an element.
BLOCK = 1  # starts a new line
VOID = 2  # has no end tag
RAW = 4  # holds no tags, and nothing that is shown
# The end tag of these may be left out.
PARAGRAPH = 8  # any block closes it
ITEM = 16  # another item closes it
CELL = 32  # another cell or a row closes it
ROW = 64  # another row closes it

# Why text is hidden. A child can undo the last two, and layouts rely on that.
GONE = 1
INVISIBLE = 2
TINY = 4

ELEMENTS = {
    name: traits
    for traits, names in (
        (BLOCK, b"address article aside blockquote body caption center div dl fieldset figcaption"),
        (BLOCK, b"figure footer form h1 h2 h3 h4 h5 h6 header main nav ol pre section table ul"),
        (BLOCK | PARAGRAPH, b"p"),
        (BLOCK | ITEM, b"dd dt li option"),
        (BLOCK | CELL, b"td th"),
        (BLOCK | ROW, b"tr"),
        (BLOCK | VOID, b"br hr"),
        (VOID, b"area base col embed img input link meta param source track wbr"),
        (RAW, b"script style title"),
        (0, b"a b em font i small span strong u"),
    )
    for name in names.split()
}


@lru_cache(maxsize=1024)
def character_reference(reference: bytes) -> bytes:
    """The UTF-8 of `&amp;` or `&#65;`. What is no reference stays as it is."""
    from html import unescape  # most mail never needs its tables

    return unescape(reference.decode()).encode()
