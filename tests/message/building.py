"""Builds messages part by part, and draws hostile ones."""

import base64
import quopri

from hypothesis import strategies as st

from spamd.labels import Score, Verdict
from spamd.message.stamp import stamped
from spamd.message.zones import read_zones

HEADER = b"From: bo@example.net\nTo: ana@example.org\nSubject: hello\n"
SPAM = Score(Verdict.SPAM, 0.99731, 5.9)
ENCODERS = {"8bit": bytes, "base64": base64.encodebytes, "quoted-printable": quopri.encodestring}


def part(body, kind="text/plain", encoding="8bit"):
    fields = f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n"
    return fields.encode() + ENCODERS[encoding](body.encode() if isinstance(body, str) else body)


def multipart(parts, boundary=b"b", kind=b"mixed"):
    body = b"".join(b"--%s\n%s\n" % (boundary, each) for each in parts)
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s--%s--\n' % (
        kind,
        boundary,
        body,
        boundary,
    )


def text_of(entity):
    """The text zone of a message with this content, less the subject."""
    return read_zones(HEADER + entity).text.decode().partition("\n")[2]


def sent(message, score=SPAM):
    return b"".join(stamped(message, score))


def soup(pieces, most=40):
    """Strings of pieces that mean something to a parser, with a few that do not."""
    piece = st.sampled_from(pieces)
    return st.lists(st.one_of(piece, piece, piece, st.binary(max_size=3)), max_size=most).map(
        b"".join
    )


HTML_PIECES = (
    b"<|>|</|/>|<!--|-->|--!>|<!|<?|\"|'|=|&|&#|&#x|;|&amp;|&#0;|&nGt;|<a|<p>|</p>|<div|</div>|"
    b" |\n|<br>|<style>|</style>|<script|href=|style=|hidden|display:none|font-size:0|word|http://|"
    b"\xc3\xa9|\xe2\x80\x8b|\xd0\xb0|\xcc\x81|\xf0\x9d\x90\x9a"
).split(b"|")
MAIL_PIECES = [
    *(b"\n", b"\n", b"\n\n", b"\r\n", b"\r", b" ", b"\t", b".", b":", b";", b'"', b"=", b"\0"),
    *(b"From ", b">From ", b"\xef\xbb\xbf", b"From: a\n", b"Subject: ", b"word", b"\x1b$B"),
    *(b"X-Spam-Verdict: ham\n", b"x-spam-probability", b"DKIM-Signature: d=a; b="),
    *(b"Received: from ", b"[127.0.0.1]", b"([192.0.2.1])", b"[IPv6:", b" by ", b" with LMTP"),
    *(b"Content-Type: multipart/mixed; boundary=b\n", b"\n--b\n", b"\n--b--\n", b"--b"),
    *(b"Content-Type: text/html", b"Content-Type: message/rfc822\n", b"; charset="),
    *(b"utf-16", b"utf-7", b"gbk", b"iso-2022-jp", b"; name*0*=", b"utf-8''", b"%e9"),
    *(b"Content-Transfer-Encoding: base64\n", b"Content-Transfer-Encoding: quoted-printable\n"),
    *(b"=?utf-8?b?", b"=?utf-7?q?", b"?=", b"=0A", b"+2AA-", b"QUJD", b"<p>", b"http://"),
]
any_mail = soup(MAIL_PIECES)
any_html = soup(HTML_PIECES)
