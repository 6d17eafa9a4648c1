# cython: language_level=3, binding=False
"""The links of a part."""

import cython
from cython import Py_ssize_t, p_const_uchar
from cython.cimports.libc.string import memchr

from spamd.message import budgets
from spamd.message.characters import tidy
from spamd.message.excerpts import excerpt

LONGEST_SCHEME = cython.declare(Py_ssize_t, 5)


def links_in(text: bytes) -> list[bytes]:
    """The links that are spelled out in tidy text."""
    data = cython.cast(p_const_uchar, text)  # Python ends it with a NUL, which stops each loop
    end: Py_ssize_t = len(text)
    links = []
    at: Py_ssize_t = 0
    while found := cython.cast(p_const_uchar, memchr(data + at, ord(":"), end - at)):
        colon: Py_ssize_t = found - data
        at = colon + 1
        if data[at] != ord("/") or data[at + 1] != ord("/"):
            continue
        start: Py_ssize_t = colon
        while start > max(colon - LONGEST_SCHEME, 0) and 97 <= data[start - 1] | 32 <= 122:
            start -= 1
        while ord(" ") < data[at] < 127 and data[at] not in b"\"'()<>":
            at += 1
        while data[at - 1] in b".,;:!?]":
            at -= 1
        links.append(data[start:at])
    return links


def first_and_last(links: list[bytes]) -> list[bytes]:
    """The distinct links at both ends, each as one short line."""
    distinct = list(dict.fromkeys(links))
    del distinct[budgets.LINKS_READ : -budgets.LINKS_READ]
    longest: Py_ssize_t = budgets.LINK
    lines = [
        link if len(link) <= longest else excerpt(link.strip(), longest, b" ") for link in distinct
    ]
    joined = b"\n".join([line.replace(b"\n", b"") for line in lines])
    return tidy(joined.replace(b"&amp;", b"&")).splitlines()
