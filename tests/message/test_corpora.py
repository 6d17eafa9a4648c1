"""Real mail, against its expected parses and against the standard library's parsers."""

import email
import json
import re
from html.parser import HTMLParser

import pytest

from spamd.mailboxes.files import read_message
from spamd.message import budgets
from spamd.message.characters import tidy
from spamd.message.digest import digests
from spamd.message.html_text import read_html
from spamd.message.mime import parts_of
from spamd.message.stamp import repaired
from spamd.message.zones import read_zones
from tests.message.building import sent

LIMIT = 64 * 1024 * 1024
MAY_HIDE = re.compile(r"(?i)hidden|display\s*:\s*none|opacity|font(-size)?\s*:\s*[01.](?!\d)")


def mail_in(folder):
    paths = sorted(folder.rglob("*.eml")) or sorted((folder / "data").iterdir())
    return [read_message(path, LIMIT) for path in paths]


class VisibleText(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.text, self.shown = "", True
        self.feed(source)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.shown = self.shown and tag not in ("script", "style", "title")

    def handle_endtag(self, tag):
        self.shown = self.shown or tag in ("script", "style", "title")

    def handle_data(self, data):
        self.text += data if self.shown else ""


def letters(text):
    return b"".join(tidy(text.encode() if isinstance(text, str) else text).split())


def expected_parts(parsed):
    for part in parsed["parts"]:
        yield part
        if "Message" in part["body"]:
            yield from expected_parts(part["body"]["Message"])


@pytest.mark.parametrize("name", ["spamassassin", "modern", "formats"])
def test_l10_every_message_is_read_and_is_the_same_once_relayed(corpus, name):
    for message in mail_in(corpus(name)):
        relayed = sent(repaired(message))
        zones = read_zones(message)
        assert zones.header.decode()
        assert b"".join(zones).decode()
        assert (*digests(relayed), read_zones(relayed)) == (*digests(message), zones)


def test_the_text_agrees_with_the_expected_parses(corpus, monkeypatch):
    for budget in ("TEXT_ZONE", "MARKUP_ZONE", "PARTS_KEPT"):
        monkeypatch.setattr(budgets, budget, 1_000_000)
    parses = sorted(corpus("formats").rglob("*[0-9].json"))
    assert len(parses) >= 30
    for path in parses:
        zones = read_zones(path.with_suffix(".eml").read_bytes())
        for part in expected_parts(json.loads(path.read_bytes())):
            for field in part["headers"]:
                value = field["value"]
                if field["name"] == "subject" and "Text" in value:
                    assert letters(value["Text"]) in letters(zones.text), path
                if "ContentType" in value:
                    for each in value["ContentType"].get("attributes") or []:
                        if each["name"] in ("name", "filename"):
                            assert each["value"] in zones.markup.decode(), path
            if part["is_encoding_problem"]:
                continue  # that parser then gives the undecoded bytes
            if "Text" in part["body"]:
                assert letters(part["body"]["Text"]) in letters(zones.text), path
            if "Html" in part["body"]:
                assert letters(VisibleText(part["body"]["Html"]).text) in letters(zones.text), path


@pytest.mark.parametrize("name", ["spamassassin", "modern"])
def test_parts_and_html_agree_with_the_standard_library(corpus, name):
    """Each mends broken mail in its own way, so a few may differ."""
    bodies, pages = [], []
    for message in mail_in(corpus(name))[::5]:
        theirs = [
            part.get_payload(decode=True)
            for part in email.message_from_bytes(message).walk()
            if part.get_content_maintype() == "text"
        ]
        ours = [part for part in parts_of(message) if part.is_text]
        bodies.append([part.source().split() for part in ours] == [body.split() for body in theirs])
        for part in ours:
            source = part.source().decode(errors="replace")
            if part.kind == b"text/html" and not MAY_HIDE.search(source):
                text = read_html(source.encode())[0]
                pages.append(letters(text) == letters(VisibleText(source).text))
    assert sum(bodies) >= 0.97 * len(bodies)
    assert sum(pages) >= 0.95 * len(pages) > 0
