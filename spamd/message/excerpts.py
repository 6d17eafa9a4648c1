# cython: language_level=3, binding=False
"""Fits UTF-8 text into a budget, keeping its head and its tail so that padding hides nothing."""

from typing import TypeVar

import cython

T = TypeVar("T")

LONGEST_WORD = 40  # within a longer one, the cut falls between two characters


def excerpt(text: bytes, budget: int, gap: bytes = b"\n") -> bytes:
    """The text, or two thirds of the budget from its head and a third from its tail."""
    if len(text) <= budget:
        return text
    if budget < 4:
        return b""
    head = _head(text, budget * 2 // 3)
    return (head + gap + _tail(text, budget - len(head) - 1)).strip()


def _head(text: bytes, size: int) -> bytes:
    floor = max(size - LONGEST_WORD, 0)
    cut = max(text.rfind(b" ", floor, size + 1), text.rfind(b"\n", floor, size + 1))
    if cut < 0:
        cut = size
        while cut and text[cut] & 0xC0 == 0x80:
            cut -= 1
    return text[:cut]


def _tail(text: bytes, size: int) -> bytes:
    cut = len(text) - size
    space = text[cut - 1 : cut + LONGEST_WORD].replace(b"\n", b" ").find(b" ")
    if space >= 0:
        return text[cut + space :]
    while cut < len(text) and text[cut] & 0xC0 == 0x80:
        cut += 1
    return text[cut:]


def shared(texts: list[bytes], budget: int, gap: bytes = b"\n") -> list[bytes]:
    """Excerpts that fit the budget as lines. What a short text does not need goes to the others."""
    needed: cython.Py_ssize_t = 0
    for text in texts:
        needed += len(text) + 1
    if needed <= budget:
        return texts
    fitted = texts.copy()
    waiting = len(fitted)
    for _, index in sorted([(len(text), index) for index, text in enumerate(fitted)]):
        fitted[index] = excerpt(fitted[index], budget // waiting - 1, gap)
        budget -= len(fitted[index]) + 1
        waiting -= 1
    return fitted


def from_both_ends(items: list[T]) -> list[T]:
    """The first, the last, the second, the last but one, and so on."""
    if len(items) <= 2:
        return items
    ordered = items.copy()
    half = (len(items) + 1) // 2
    ordered[::2] = items[:half]
    ordered[1::2] = items[half:][::-1]
    return ordered
