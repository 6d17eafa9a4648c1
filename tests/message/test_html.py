import pytest
from hypothesis import given

from spamd.message.html_text import read_html
from spamd.message.zones import read_zones
from tests.message.building import HEADER, any_html, part, text_of


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p>one\ntwo</p><DIV>three<br/>four", "one two\nthree\nfour"),
        ("vi<!-- a > b -->a<b>g</b><madeup>r</madeup><span></span>a", "viagra"),
        ("a<!-->b<!--->c<!-- --!>d<?x?>e<!DOCTYPE html>f<!-- no end", "abcdef"),
        ("&lt;&#86;&#x69;&eacute;&nbsp;&zwnj;&#150; AT&T &amp &#99999999;", "<Vié – AT&T & �"),
        ("1 < 2 <3 <", "1 < 2 <3 <"),
        ('<a title="a > b" href=x>link</a>', "link"),
        ("<title>t</title><style>p{}</STYLE ><script>'</p>'</script>shown", "shown"),
        ('a<span style="COLOR:red; Display : NONE">x<b>y</b></span>b', "ab"),
        ("a<div hidden>x<div>y</div>z</div>b", "ab"),
        ('a<i style="opacity:0">x</i><i style="opacity:0.5">b</i>', "ab"),
        ('a<i style="max-height:0;overflow:hidden">x</i><i style="height:0">b</i>', "ab"),
        ('<i style="font-size:0px">x<b style="font-size:2em">y</b></i>a', "a"),
        ('<i style="font-size:1px">x</i><i style="font-size:0.9em">a</i>', "a"),
        ('<td style="font-size:0">x<b style="font-size:14px">layout</b></td>', "layout"),
        ('<i style="visibility:hidden">x<b style="visibility:visible">a</b></i>', "a"),
        ('<i style="display:none"><b style="display:block">x</b></i>a', "a"),
        ('<img style="display:none">a', "a"),
        ("<td><span hidden>x</td>a", "a"),
        ("<p hidden>x<p>a", "a"),
        ("<p hidden>x<br>y<span>z<div>a</div>", "a"),
        ("<table><tr><td hidden>x<tr><td>a", "a"),
        ("<table><tr hidden><td><p>x<td>y<tr><td>a", "a"),
        ("<table><tr><td hidden><table><tr><td>x</table>y<th>a", "a"),
        ("<ul><li hidden><span>x<ul><li>y</ul><li>a", "a"),
        ('<i style="font-size:0">x<font size=3>a</font></i>', "a"),
        ('<i style="display:none;opacity:0;display:inline;opacity:1">a</i>', "a"),
        ('<i style="max-height:0;height:auto;overflow:hidden">x</i>a', "a"),
        ('<i style="" style="display:none">a</i><i hidden style="display:inline">b</i>', "ab"),
        ("<div hidden>" + "<b>" * 1000 + "x</div>a", "a"),
    ],
)
def test_s4_only_visible_text_is_text(source, text):
    assert text_of(part(source, "text/html")) == text


def test_s3_a_link_and_an_image_are_markup():
    source = "<A HREF='http://a.example/?b=1&amp;c=2'><img\n src=http://a.example/i.png></a>"
    zones = read_zones(HEADER + part(source, "text/html"))
    assert zones.text == b"hello"
    assert zones.markup.splitlines() == [
        b"text/html",
        b"http://a.example/?b=1&c=2",
        b"http://a.example/i.png",
        b"<A HREF='http://a.example/?b=1&amp;c=2'>",
        b"<img src=http://a.example/i.png>",
    ]


def test_amp_mail_is_html():
    assert text_of(part("<style>p{}</style><p>words", "text/x-amp-html")) == "words"


def test_links_in_plain_text():
    text = "See <https://a.example/x>, (ftp://b.example). At 10:30 https://a.example/x."
    links = read_zones(HEADER + part(text)).markup.splitlines()[1:]
    assert links == [b"https://a.example/x", b"ftp://b.example"]


@given(any_html)
def test_any_source_gives_valid_and_bounded_output(data):
    source = data.decode(errors="replace").encode()
    text, links, tags = read_html(source)
    assert len(text.decode().encode()) <= len(source)
    assert all(link.decode() in source.decode() for link in links)
    assert all(tag[0] + tag[-1] == "<>" for tag in tags.decode().split("\n")[:-1])
