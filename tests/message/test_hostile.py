import tracemalloc

import pytest
from hypothesis import given, settings

from spamd.message import budgets
from spamd.message.digest import digest
from spamd.message.zones import read_zones
from tests.message.building import HEADER, any_html, any_mail, multipart, part, sent, text_of

PITCH = "Claim your casino bonus now"
FILLER = "agenda minutes review " * 5000
MEGABYTE = 1024 * 1024


def checked_zones(message):
    zones = read_zones(message)
    limits = (budgets.HEADER_ZONE, budgets.TEXT_ZONE, budgets.MARKUP_ZONE)
    for zone, limit in zip(zones, limits, strict=True):
        assert len(zone.decode().encode()) <= limit
    assert all(b":" in line for line in zones.header.splitlines())
    return zones


@pytest.mark.parametrize(
    "filler",
    [
        f'<div style="display:none">{FILLER}</div>',
        f'<div style="visibility:hidden">{FILLER}</div>',
        f'<span style="font-size:0">{FILLER}</span>',
        f"<!-- {FILLER} -->",
        f"<style>{FILLER}</style>",
        f"<script>{FILLER}</script>",
        f'<img alt="{FILLER}">',
        " \n" * 50_000,
        "\u200b" * 40_000,
        "&nbsp;&zwnj;" * 10_000,
        "<b>" * 70_000,
    ],
    ids=lambda filler: ascii(filler[:20]),
)
def test_t9_hidden_filler_hides_nothing(filler):
    assert text_of(part(filler + PITCH + filler, "text/html")) == PITCH
    assert text_of(part(filler * 30 + PITCH, "text/html")).endswith(PITCH)


def test_t9_visible_filler_leaves_both_ends_and_every_other_part():
    text = text_of(multipart([part(f"first {FILLER}"), part(PITCH), part(f"{FILLER * 30} last")]))
    assert text.startswith("first")
    assert PITCH in text
    assert text.endswith("last")


@pytest.mark.parametrize("count", [100, 10_000, 50_000])
def test_t10_many_parts_hide_neither_the_first_nor_the_last(count):
    filler = [part(f"filler {number}") for number in range(count)]
    assert PITCH in text_of(multipart([part(PITCH), *filler]))
    assert PITCH in text_of(multipart([*filler, part(PITCH)]))


def test_t9_endless_parameters_do_not_hide_a_later_part():
    filler = [part("", "text/plain" + "; a=b" * 20_000)] * 20
    assert text_of(multipart([*filler, part(PITCH, "text/html", "base64")])) == PITCH


def test_t9_short_parts_on_both_sides_do_not_hide_a_longer_one():
    filler = [part(f"filler {number}") for number in range(500)]
    assert PITCH in text_of(multipart([*filler, part(PITCH), *filler]))


@pytest.mark.parametrize(
    "opening",
    [
        b"Content-Type: multipart/mixed; boundary=%(n)d\n\n--%(n)d\n",
        b"X-Depth: %(n)d\nContent-Type: message/rfc822\n\n",
    ],
)
def test_t10_deep_nesting_is_read_to_the_bottom(opening):
    assert text_of(b"".join(opening % {b"n": n} for n in range(2000)) + part(PITCH)) == PITCH


def attachment():
    return part(b"", "application/zip", "base64") + (b"QUJD" * 19 + b"\n") * (40 * MEGABYTE // 77)


@pytest.mark.parametrize(
    "build",
    [
        lambda: multipart([attachment(), part(PITCH)]),
        lambda: multipart([part(PITCH), attachment()]),
        lambda: part("a" * 40 * MEGABYTE + " " + PITCH),
        lambda: part(" " * 40 * MEGABYTE + PITCH, "text/html"),
        lambda: b"X-Long: " + b"a" * 40 * MEGABYTE + b"\n" + part(PITCH),
        lambda: b"X-Junk: %s\n" % (b"a" * 200) * 200_000 + part(PITCH),
        lambda: multipart([part("é" * 200_000)] * 100 + [part(PITCH)]),
    ],
)
def test_t9_a_huge_message_is_read_in_little_memory(build):
    message = HEADER + build()
    tracemalloc.start()
    try:
        zones = checked_zones(message)
        digest(message)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert PITCH.encode() in zones.text
    assert peak < len(message) // 4


@settings(max_examples=1000)
@given(any_mail)
def test_any_bytes_give_valid_zones(message):
    checked_zones(message)
    checked_zones(sent(message * 50))


@given(any_html)
def test_any_html_gives_valid_zones(source):
    checked_zones(part(source * 100, "text/html"))
