import pytest

from spamd.message.zones import read_zones
from tests.message.building import HEADER, multipart, part, text_of


def test_every_text_part_is_read_once_in_order():
    both = multipart([part("one"), part("<p>one", "text/html")], b"b1", b"alternative")
    assert text_of(multipart([both, part("unseen", "image/png"), part("two")])) == "one\ntwo"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b"preamble\n--b \t\n\none\n--b--\nepilogue", "one"),
        (b"--b\n\none\n--b\n\nnever closed", "one\nnever closed"),
        (b"--b\n\n--bb\n --b\n--b--", "--bb\n--b"),
        (b"--b\nno header\n--b\nContent-Type: text/plain\n--b\n\nlast", "no header\nlast"),
        (b"no boundary at all", "no boundary at all"),
        (b"--b\nContent-Type: multipart/mixed; boundary=c\n\n--c\n\nopen\n--b\n\n--c", "open\n--c"),
        (b"--b\n" + multipart([part("same")]) + b"--b\n\nafter", "same\nafter"),
    ],
)
def test_sloppy_multiparts(body, text):
    assert text_of(b"Content-Type: Multipart/Mixed;\n BOUNDARY=b\n\n" + body) == text


@pytest.mark.parametrize(
    ("parameter", "boundary"),
    [
        (b"boundary=b (a comment)", b"b"),
        (b"boundary=b (a comment); type=x", b"b"),
        (b"boundary=Part_(1)", b"Part_(1)"),
        (b'boundary="Sat Jan  2"', b"Sat Jan  2"),
        (b'\r\n\tboundary="Sat Jan  2"', b"Sat Jan  2"),
        (b'boundary="Sat\r\n Jan"', b"Sat Jan"),
    ],
)
def test_a_boundary_is_found_however_it_is_written(parameter, boundary):
    body = b"--%s\n%s--%s--\n" % (boundary, part("words", encoding="base64"), boundary)
    assert text_of(b"Content-Type: multipart/mixed;%s\n\n%s" % (parameter, body)) == "words"


def test_an_invitation_is_unfolded():
    event = "SUMMARY:Your pri\r\n ze\\nhttps://a.exam\r\n ple/claim\r\n"
    zones = read_zones(HEADER + part(event, "text/calendar", "base64"))
    assert zones.text.splitlines()[1] == b"SUMMARY:Your prize"
    assert zones.markup.splitlines()[1] == b"https://a.example/claim"


@pytest.mark.parametrize("encoding", ["8bit", "base64"])
def test_a_forwarded_message_is_read(encoding):
    inner = b"Subject: =?utf-8?q?inner?=\n" + part("<b>words", "text/html", "base64")
    assert text_of(multipart([part(inner, "message/rfc822", encoding)])) == "inner\nwords"


def test_the_parts_of_a_digest_are_messages():
    assert text_of(multipart([b"\nFrom: a\nSubject: one\n\ntwo"], kind=b"digest")) == "one\ntwo"


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        (b'filename="a \\"b\\"; c.pdf"', 'a "b"; c.pdf'),
        (b"filename=my file.pdf size=3", "my file.pdf"),
        (b"filename=my file (1).pdf", "my file (1).pdf"),
        (b'filename="=?utf-8?b?w6kucGRm?="', "é.pdf"),
        (b"filename=old; filename*=iso-8859-1'fr'%E9.pdf", "é.pdf"),
        (b"filename*2=%41.pdf; filename*0*=utf-8''%C3;\n filename*1*=%A9", "é%41.pdf"),
    ],
)
def test_s3_an_attachment_has_its_type_name_and_first_bytes(parameters, name):
    disposition = b"Content-Disposition: attachment; %s\n" % parameters
    pdf = disposition + part(b"%PDF-1.4\n" * 9, "application/PDF", "base64")
    assert read_zones(HEADER + multipart([pdf])).markup.decode().splitlines() == [
        "multipart/mixed",
        f"application/pdf base64 {name} JVBERi0xLjQKJVBE",
    ]
