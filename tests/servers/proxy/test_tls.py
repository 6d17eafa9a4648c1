import asyncio
import ssl
import subprocess

import pytest
import uvloop

from spamd.errors import ConfigError
from tests.support.mail import ham
from tests.support.programs import require
from tests.support.sender import unstamped


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """`pem("ours.crt")` is the path of a self-signed certificate for localhost, and so on."""
    folder = tmp_path_factory.mktemp("tls")
    request = [require("openssl"), "req", "-x509", "-newkey", "ec", "-subj", "/CN=localhost"]
    request += ["-pkeyopt", "ec_paramgen_curve:P-256", "-addext", "subjectAltName=DNS:localhost"]
    for name, options in [("ours", ["-nodes"]), ("other", ["-passout", "pass:secret"])]:
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        subprocess.run([*request, *options, *files], cwd=folder, check=True, capture_output=True)
    return lambda name: str(folder / name)


@pytest.fixture
def trusting(pem):
    return ssl.create_default_context(cafile=pem("ours.crt"))


@pytest.fixture
def inward(pem):
    return {"tls_certificate": pem("ours.crt"), "tls_key": pem("ours.key")}


@pytest.fixture
def outward(pem):
    return {"relay_tls": True, "relay_ca": pem("ours.crt"), "relay_name": "localhost"}


@pytest.fixture
def hop(pem):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(pem("ours.crt"), pem("ours.key"))
    return {"tls": context}


@pytest.mark.parametrize("new_loop", [uvloop.new_event_loop, asyncio.new_event_loop])
def test_starttls_in_and_out(start, inward, outward, hop, trusting, new_loop):
    proxy = start(listener=inward | outward, hop=hop, new_loop=new_loop)
    sender = proxy.connect(hello=False)
    assert "STARTTLS" in sender.hello()
    sender.say("STARTTLS", expect=220)
    sender.start_tls(trusting)
    sender.say("MAIL FROM:<>", expect=503)
    assert "STARTTLS" not in sender.hello()
    sender.say("STARTTLS", expect=503)
    message = ham(1) + b".a line\r\n" * 500_000
    sender.send(message)
    sender.say("QUIT", expect=221)
    (received,) = proxy.hop.messages
    assert received.encrypted
    assert unstamped(received.data)[2] == message


def test_what_is_sent_in_the_clear_does_not_cross_the_handshake(start, inward, trusting):
    proxy = start(listener=inward)
    sender = proxy.connect()
    sender.say("XFORWARD ADDR=192.0.2.1", expect=250)
    sender.say("STARTTLS\r\nQUIT", expect=220)
    sender.start_tls(trusting)
    sender.hello()
    sender.send(ham(1))
    assert proxy.hop.messages[0].commands[0].startswith(b"MAIL")


@pytest.mark.parametrize("noise", [b"MAIL FROM:<>\r\n", b""])
def test_a_failed_or_stalled_handshake_ends_the_session(start, inward, noise, caplog):
    proxy = start(listener=inward, limits={"idle_seconds": 1})
    sender = proxy.connect()
    sender.say("STARTTLS", expect=220)
    sender.write(noise)
    proxy.wait_until_idle()
    assert "TLS with 127.0.0.1 failed" in caplog.text


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        ("authority", "certificate verify failed"),
        ("name", "mismatch"),
        ("no offer", "does not offer STARTTLS"),
        ("refusal", "454"),
        ("injection", "out of turn"),
    ],
)
def test_no_mail_goes_to_a_next_hop_that_is_not_verified(
    start, outward, hop, pem, fault, logged, caplog
):
    changes = {"authority": {"relay_ca": pem("other.crt")}, "name": {"relay_name": "x.example"}}
    proxy = start(listener=outward | changes.get(fault, {}), hop={} if fault == "no offer" else hop)
    replies = {"refusal": "454 4.7.0 Not now", "injection": "220 Go\r\n250 hop.example"}
    proxy.hop.script["STARTTLS"] = replies.get(fault)
    proxy.connect().say("MAIL FROM:<>", expect="451 4.4.1")
    assert logged in caplog.text
    assert not [command for command in proxy.hop.commands if command.startswith(b"MAIL")]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tls_certificate": "missing.crt"}, "missing.crt.*No such file"),
        ({"tls_certificate": "ours.crt"}, "no matching pair"),
        ({"tls_certificate": "other.crt", "tls_key": "ours.key"}, "no matching pair"),
        ({"tls_certificate": "other.crt", "tls_key": "other.key"}, "other.key has a passphrase"),
        ({"relay_ca": "missing.crt"}, "missing.crt: No such file"),
        ({"relay_ca": "ours.key"}, "holds no certificate"),
    ],
)
def test_a_bad_file_is_named_at_the_start(start, pem, files, cause):
    with pytest.raises(ConfigError, match=cause):
        start(listener={"relay_tls": True} | {key: pem(name) for key, name in files.items()})


def test_tls_to_a_unix_socket_needs_a_name(start):
    with pytest.raises(ConfigError, match="relay_name"):
        start(listener={"relay": "unix:/unused-too", "relay_tls": True})
