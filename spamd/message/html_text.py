# cython: language_level=3, binding=False
"""Reads HTML in one pass for its visible text, its links and its tags. It builds no tree."""

import cython
from cython import Py_ssize_t, p_const_uchar, p_int, p_uchar, p_ulonglong, uchar, ulonglong
from cython.cimports.libc.string import memchr, memcmp

from spamd.message import html_words
from spamd.message.html_styles import visibility
from spamd.message.html_words import ELEMENTS, character_reference
from spamd.message.pauses import pause

BLOCK = cython.declare(uchar, html_words.BLOCK)
VOID = cython.declare(uchar, html_words.VOID)
RAW = cython.declare(uchar, html_words.RAW)
PARAGRAPH = cython.declare(uchar, html_words.PARAGRAPH)
ITEM = cython.declare(uchar, html_words.ITEM)
CELL = cython.declare(uchar, html_words.CELL)
ROW = cython.declare(uchar, html_words.ROW)
GONE = cython.declare(cython.int, html_words.GONE)
TINY = cython.declare(cython.int, html_words.TINY)
LONGEST_REFERENCE = cython.declare(Py_ssize_t, 40)
PAUSE_STEPS = cython.declare(Py_ssize_t, 1024)

# A hash table of the known elements. An unknown name goes by the free slot that it hashes to.
SLOTS = cython.declare(cython.int, 1024)
KEYS = cython.declare(bytearray, bytearray(SLOTS * cython.sizeof(ulonglong)))
TRAITS = cython.declare(bytearray, bytearray(SLOTS + 1))


def read_html(source: bytes) -> tuple[bytes, list[bytes], bytes]:
    """The visible text with a line for each block, the links, and the start tags, one a line."""
    page = Page(source)
    page.read()
    return page.text[: page.text_size], page.links, page.tags[: page.tags_size]


@cython.final
@cython.cclass
class Page:
    data: p_const_uchar  # Python ends it with a NUL, so `data[end]` may be read
    end: Py_ssize_t
    at: Py_ssize_t
    text: p_uchar  # nothing is written to it without as much being read
    text_size: Py_ssize_t
    tags: p_uchar  # a tag is read as three bytes or more, and written with one more
    tags_size: Py_ssize_t
    links: list[bytes]
    stack: p_int  # of open elements: `slot << 20`, with the parent's `block << 8` and `hidden`
    depth: Py_ssize_t
    open_counts: p_int  # by slot
    block: cython.int  # the slot of the innermost open block, or SLOTS
    hidden: cython.int  # why text is not shown here, or 0
    steps: Py_ssize_t
    memory: list[object]  # owns what the pointers point to

    def __init__(self, source: bytes) -> None:
        self.memory = [source]
        self.data = cython.cast(p_const_uchar, source)
        self.end = len(source)
        self.text = self.allocate(self.end)
        self.tags = self.allocate(self.end + self.end // 3)
        self.stack = cython.cast(p_int, self.allocate(self.end // 3 * cython.sizeof(cython.int)))
        self.open_counts = cython.cast(p_int, self.allocate(SLOTS * cython.sizeof(cython.int)))
        self.block = SLOTS
        self.links = []

    @cython.cfunc
    def allocate(self, size: Py_ssize_t) -> p_uchar:
        buffer = bytearray(size)
        self.memory.append(buffer)
        return cython.cast(p_uchar, buffer)

    @cython.cfunc
    def count_step(self) -> cython.void:
        self.steps += 1
        if self.steps % PAUSE_STEPS == 0:
            pause()

    @cython.cfunc
    def read(self) -> cython.void:
        while self.at < self.end:
            self.count_step()
            if self.data[self.at] != ord("<"):
                self.read_text(self.find(ord("<"), self.at))
                continue
            second: uchar = self.data[self.at + 1]
            if is_letter(second):
                self.read_start_tag()
            elif second == ord("/") and is_letter(self.data[self.at + 2]):
                self.read_end_tag()
            elif self.starts_with(self.at, b"<!--"):
                self.skip_comment()
            elif second in b"!?/":
                self.at = self.find(ord(">"), self.at) + 1
            else:
                self.read_text(self.at + 1)

    @cython.cfunc
    def read_text(self, stop: Py_ssize_t) -> cython.void:
        while self.at < stop and not self.hidden:
            size: Py_ssize_t = find(self.data, ord("&"), self.at, stop) - self.at
            copy_as_one_line(self.text + self.text_size, self.data + self.at, size)
            self.text_size += size
            self.at += size
            if self.at < stop:
                self.read_reference(stop)
        self.at = stop

    @cython.cfunc
    def read_reference(self, stop: Py_ssize_t) -> cython.void:
        self.count_step()
        after: Py_ssize_t = self.at + 1
        stop = min(stop, after + LONGEST_REFERENCE)
        while after < stop and (is_letter(self.data[after]) or self.data[after] in b"#0123456789"):
            after += 1
        if after < stop and self.data[after] == ord(";"):
            after += 1
        character: bytes = character_reference(self.data[self.at : after])
        size: Py_ssize_t = len(character)
        if size <= after - self.at:
            copy_as_one_line(
                self.text + self.text_size, cython.cast(p_const_uchar, character), size
            )
            self.text_size += size
        self.at = after

    @cython.cfunc
    def read_start_tag(self) -> cython.void:
        start: Py_ssize_t = self.at
        slot: cython.int = self.read_name(start + 1)
        traits: uchar = cython.cast(p_uchar, TRAITS)[slot]
        if traits & BLOCK and not traits & VOID:
            self.close_before(traits)
        hidden: cython.int = self.read_attributes()
        if self.at == self.end:
            return
        self.at += 1
        if not self.hidden & GONE:
            copy_as_one_line(self.tags + self.tags_size, self.data + start, self.at - start)
            self.tags_size += self.at - start + 1
            self.tags[self.tags_size - 1] = ord("\n")
        if traits & BLOCK and not hidden & GONE:
            self.end_line()
        if traits & RAW:
            self.skip_raw_text(slot)
        elif not traits & VOID:
            self.stack[self.depth] = slot << 20 | self.block << 8 | self.hidden
            self.depth += 1
            self.open_counts[slot] += 1
            self.hidden = hidden
            if traits & BLOCK:
                self.block = slot

    @cython.cfunc
    def read_end_tag(self) -> cython.void:
        slot: cython.int = self.read_name(self.at + 2)
        self.at = self.find(ord(">"), self.at) + 1
        if cython.cast(p_uchar, TRAITS)[slot] & BLOCK and not self.hidden & GONE:
            self.end_line()
        if self.open_counts[slot]:
            self.close(slot)

    @cython.cfunc
    def read_attributes(self) -> cython.int:
        """Read up to the `>`, and return why the element's text is not shown, or 0."""
        data: p_const_uchar = self.data
        hidden: cython.int = self.hidden
        undisplayed: cython.bint = False
        style: bytes | None = None
        at: Py_ssize_t = self.at
        while at < self.end and data[at] != ord(">"):
            name: Py_ssize_t = at
            at += 1
            if data[name] <= ord(" ") or data[name] == ord("/"):
                continue
            while data[at] > ord(" ") and data[at] not in b"=/>":
                at += 1
            key: ulonglong = key_of(data + name, at - name)
            undisplayed |= key == HIDDEN
            at = self.skip_space(at)
            if data[at] != ord("="):
                continue
            start: Py_ssize_t = self.skip_space(at + 1)
            stop: Py_ssize_t = start
            if data[start] in b"\"'":
                stop = self.find(data[start], start + 1)
                start += 1
                at = min(stop + 1, self.end)
            else:
                while data[stop] > ord(" ") and data[stop] != ord(">"):
                    stop += 1
                at = stop
            if key == STYLE and style is None:
                style = data[start:stop]
            elif key == SIZE:  # of a <font>
                hidden &= ~TINY
            elif key in (HREF, SRC, ACTION) and not self.hidden & GONE:
                self.links.append(data[start:stop])
        self.at = at
        return visibility(style or b"", hidden, undisplayed) if style or undisplayed else hidden

    @cython.cfunc
    @cython.exceptval(check=False)
    def read_name(self, start: Py_ssize_t) -> cython.int:
        at: Py_ssize_t = start
        while self.data[at] > ord(" ") and self.data[at] not in b"/>":
            at += 1
        self.at = at
        return slot_of(key_of(self.data + start, at - start))

    @cython.cfunc
    @cython.exceptval(check=False)
    def close_before(self, traits: uchar) -> cython.void:
        """Close what the start of this block ends, lest a hidden one hide all that follows."""
        ended: uchar = PARAGRAPH | traits & (ITEM | CELL | ROW) | (CELL if traits & ROW else 0)
        while cython.cast(p_uchar, TRAITS)[self.block] & ended:
            self.close(self.block)

    @cython.cfunc
    @cython.exceptval(check=False)
    def close(self, slot: cython.int) -> cython.void:
        """Close the innermost open element of this name, and all that were left open within it."""
        closed: cython.int = -1
        while closed != slot:
            self.depth -= 1
            closed = self.stack[self.depth] >> 20
            self.open_counts[closed] -= 1
        self.hidden = self.stack[self.depth] & 0xFF
        self.block = self.stack[self.depth] >> 8 & 0xFFF

    @cython.cfunc
    @cython.exceptval(check=False)
    def end_line(self) -> cython.void:
        self.text[self.text_size] = ord("\n")
        self.text_size += 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def skip_comment(self) -> cython.void:
        start: Py_ssize_t = self.at
        at: Py_ssize_t = self.find(ord(">"), start + 4)
        while at < self.end and not self.starts_with(at - 2, b"-->"):
            if at >= start + 7 and self.starts_with(at - 3, b"--!>"):
                break
            at = self.find(ord(">"), at + 1)
        self.at = at + 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def skip_raw_text(self, slot: cython.int) -> cython.void:
        while self.at < self.end:
            at: Py_ssize_t = self.find(ord("<"), self.at)
            self.at = at + 1
            if self.starts_with(at, b"</"):
                size: Py_ssize_t = 0
                while is_letter(self.data[at + 2 + size]):
                    size += 1
                if slot_of(key_of(self.data + at + 2, size)) == slot:
                    self.at = at
                    return

    @cython.cfunc
    @cython.exceptval(check=False)
    def skip_space(self, at: Py_ssize_t) -> Py_ssize_t:
        while at < self.end and self.data[at] <= ord(" "):
            at += 1
        return at

    @cython.cfunc
    @cython.exceptval(check=False)
    def starts_with(self, at: Py_ssize_t, prefix: bytes) -> cython.bint:
        wanted = cython.cast(p_const_uchar, prefix)
        return at + len(prefix) <= self.end and memcmp(self.data + at, wanted, len(prefix)) == 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def find(self, byte: uchar, at: Py_ssize_t) -> Py_ssize_t:
        return find(self.data, byte, at, self.end)


@cython.cfunc
@cython.exceptval(check=False)
def find(data: p_const_uchar, byte: uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    found = cython.cast(p_const_uchar, memchr(data + at, byte, end - at))
    return found - data if found else end


@cython.cfunc
@cython.exceptval(check=False)
def copy_as_one_line(out: p_uchar, data: p_const_uchar, size: Py_ssize_t) -> cython.void:
    at: Py_ssize_t
    for at in range(size):
        out[at] = ord(" ") if data[at] == ord("\n") else data[at]


@cython.cfunc
@cython.exceptval(check=False)
def is_letter(byte: uchar) -> cython.bint:
    return ord("a") <= byte | 32 <= ord("z")


@cython.cfunc
@cython.exceptval(check=False)
def key_of(name: p_const_uchar, size: Py_ssize_t) -> ulonglong:
    """A number that stands for a name in any letter case."""
    key: ulonglong = 0
    at: Py_ssize_t
    for at in range(size):
        key = key * 257 + (name[at] | 32)
    return key


@cython.cfunc
def key_named(name: bytes) -> ulonglong:
    return key_of(cython.cast(p_const_uchar, name), len(name))


@cython.cfunc
@cython.exceptval(check=False)
def slot_of(key: ulonglong) -> cython.int:
    keys = cython.cast(p_ulonglong, cython.cast(p_uchar, KEYS))
    slot: cython.int = (key * 40503 >> 7) & (SLOTS - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (SLOTS - 1)
    return slot


@cython.cfunc
def enter_elements() -> cython.void:
    for name, traits in ELEMENTS.items():
        slot: cython.int = slot_of(key_named(name))
        cython.cast(p_ulonglong, cython.cast(p_uchar, KEYS))[slot] = key_named(name)
        TRAITS[slot] = traits


HIDDEN = cython.declare(ulonglong, key_named(b"hidden"))
STYLE = cython.declare(ulonglong, key_named(b"style"))
SIZE = cython.declare(ulonglong, key_named(b"size"))
HREF = cython.declare(ulonglong, key_named(b"href"))
SRC = cython.declare(ulonglong, key_named(b"src"))
ACTION = cython.declare(ulonglong, key_named(b"action"))
enter_elements()
