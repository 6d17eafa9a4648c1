# cython: language_level=3, binding=False
"""Reads a Received field for the address that the mail came from."""

import cython
from cython import Py_ssize_t, p_const_uchar

from spamd.message.excerpts import excerpt

LOOPBACK = (b"127.", b"::ffff:127.")


def sending_address(value: bytes) -> str:
    """The address that the server recorded, not one that the client claimed; empty if none."""
    start, end = address_span(value)
    return value[start:end].decode()


def is_local_hop(value: bytes) -> bool:
    """Whether the mail came over loopback, by LMTP, or from no address at all."""
    start, end = address_span(value)
    address: bytes = value[start:end]
    if not address or address == b"::1" or address.startswith(LOOPBACK):
        return True
    return value[end:].partition(b" by ")[2].lower().find(b" with lmtp") >= 0


def excerpt_with_address(value: bytes, budget: int) -> bytes:
    """An excerpt that keeps the address, however long the names beside it."""
    cut = address_span(value)[1]
    cut += value[cut : cut + 1] in (b"]", b")")
    head = excerpt(value[:cut], budget * 2 // 3, b" ")
    return head + excerpt(value[cut:], budget - len(head), b" ")


@cython.cfunc
def address_span(value: bytes) -> tuple[Py_ssize_t, Py_ssize_t]:
    """Servers write it in these ways, where the client chose NAME and may have made it an address.

    from NAME (host [ADDRESS]) by       Postfix, Sendmail
    from host ([ADDRESS] helo=NAME) by  Exim
    from [ADDRESS] (helo=NAME) by       Exim
    from host (HELO NAME) (ADDRESS) by  qmail
    """
    data = cython.cast(p_const_uchar, value)  # Python ends it with a NUL, which stops each loop
    span: tuple[Py_ssize_t, Py_ssize_t] = (0, 0)
    at: Py_ssize_t = len(b"from ") if starts(data, b"from ") else len(value)
    in_first_word: cython.bint = True
    while data[at] and not starts(data + at, b" by "):
        if starts(data + at, b"helo=") or starts(data + at, b"ident="):
            break
        if starts(data + at, b"(helo "):
            while data[at + 1] and data[at] != ord(")"):
                at += 1
        elif data[at - 1] in b"[( @":
            start: Py_ssize_t = at + len(b"ipv6:") if starts(data + at, b"ipv6:") else at
            size: Py_ssize_t = address_size(data + start)
            if size:
                span = (start, start + size)
                if not in_first_word:
                    break
        in_first_word &= data[at] != ord(" ")
        at += 1
    return span


@cython.cfunc
@cython.exceptval(check=False)
def address_size(text: p_const_uchar) -> Py_ssize_t:
    size: Py_ssize_t = 0
    dots: cython.int = 0
    colons: cython.int = 0
    while text[size] in b"0123456789abcdefABCDEF.:":
        dots += text[size] == ord(".")
        colons += text[size] == ord(":")
        size += 1
    return size if (dots == 3 or colons >= 2) and text[size] in b"]) %\0" else 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def starts(text: p_const_uchar, prefix: bytes) -> cython.bint:
    """Whether the text starts with this lower-case prefix, in any case."""
    letters = cython.cast(p_const_uchar, prefix)
    while letters[0] and text[0] and text[0] | 32 == letters[0]:
        text += 1
        letters += 1
    return letters[0] == 0
