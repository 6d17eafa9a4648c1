import asyncio
import socket
import zlib
from ipaddress import ip_address

import aiospamc
import pytest
import uvloop

from spamd.errors import InputError, UnavailableError
from spamd.labels import Label, Outcome
from spamd.servers import gate, gated
from tests.support.desk import HAM, SPAM, UNSURE
from tests.support.listener import Listener
from tests.support.odd_mail import FORGED, ODD, PLAIN, UNFORGED
from tests.support.programs import wait_until
from tests.support.spamc_client import ask, connect, exchange, parse, read_all, request, spamc

FIELDS = b"X-Spam-Probability: 0.9900\r\nX-Spam-Verdict: spam\r\n"
REPORT = FIELDS.replace(b"\r", b"")


@pytest.fixture(params=[uvloop.new_event_loop, asyncio.new_event_loop], ids=["uvloop", "asyncio"])
def server(request):
    with Listener("spamc", new_loop=request.param, trusted=["127.0.0.1"]) as server:
        server.desk.usual = SPAM
        yield server


@pytest.mark.parametrize(
    ("command", "score", "spam_field", "body"),
    [
        ("CHECK", SPAM, "True ; 7.4 / 5.0", b""),
        ("CHECK", UNSURE, "False ; 2.8 / 5.0", b""),
        ("SYMBOLS", SPAM, "True ; 7.4 / 5.0", b"SPAMD_SPAM"),
        ("SYMBOLS", None, "False ; 0.0 / 5.0", b"SPAMD_UNSCORED"),
        ("REPORT", SPAM, "True ; 7.4 / 5.0", REPORT),
        ("REPORT_IFSPAM", SPAM, "True ; 7.4 / 5.0", REPORT),
        ("REPORT_IFSPAM", HAM, "False ; -1.8 / 5.0", b""),
        ("PROCESS", SPAM, "True ; 7.4 / 5.0", FIELDS + PLAIN),
        ("HEADERS", SPAM, "True ; 7.4 / 5.0", FIELDS + PLAIN.removesuffix(b"Noon?\r\n")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_command(server, command, score, spam_field, body):
    server.desk.usual = score
    reply = ask(server.port, command, PLAIN)
    assert (reply.status, reply.fields["Spam"], reply.body) == (0, spam_field, body)
    assert server.desk.scored == [(PLAIN, [], "spamc")]


@pytest.mark.parametrize("search_bytes", range(1, 12))
def test_the_end_of_the_header_is_found_across_steps(server, monkeypatch, search_bytes):
    monkeypatch.setattr("spamd.servers.spamc.reply.SEARCH_BYTES", search_bytes)
    body = ask(server.port, "HEADERS", PLAIN + b"\n\nmore\r\n").body
    assert body == FIELDS + PLAIN.removesuffix(b"Noon?\r\n")


def test_ping_and_skip(server):
    assert exchange(server.port, b"PING SPAMC/1.5\r\n\r\n") == b"SPAMD/1.5 0 PONG\r\n"
    assert exchange(server.port, b"SKIP SPAMC/1.5\r\n\r\n") == b""


def test_exim_gets_the_reply_that_it_can_parse_and_its_from_line_is_not_scored(server):
    data = request("REPORT", b"From MAILER-DAEMON Fri Jan  1 10:00:00 2027\n" + PLAIN, "1.2")
    expected = b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; 7.4 / 5.0\r\n\r\n" + REPORT
    assert exchange(server.port, data) == expected
    assert server.desk.scored[0][0] == PLAIN


def test_a_request_ends_at_its_length_or_else_at_the_half_close(server):
    with connect(server.port) as connection:
        connection.sendall(request("PROCESS", PLAIN))
        assert parse(read_all(connection)).body == FIELDS + PLAIN
    assert ask(server.port, "PROCESS", PLAIN, Content_length=None).body == FIELDS + PLAIN


@pytest.mark.parametrize(("user", "recipients"), [("root", []), ("A@b.org", ["A@b.org"])])
def test_a_user_that_is_no_address_means_the_site(server, user, recipients):
    ask(server.port, "CHECK", PLAIN, User=user)
    assert server.desk.scored[0][1] == recipients


def test_a_login_name_is_a_user_where_users_are_system_users():
    with Listener("spamc", maildir="/home/{user}/Maildir") as server:
        ask(server.port, "CHECK", PLAIN, User="ana")
        assert server.desk.scored[0][1] == ["ana"]


@pytest.mark.parametrize("name", ODD)
def test_t1_t3_spamc_gives_the_message_back_under_our_fields(server, name):
    assert spamc(server.port, "-s", "9000000", message=ODD[name]).stdout == FIELDS + ODD[name]


@pytest.mark.parametrize("option", ["-E", "--headers"])
def test_a_from_line_stays_first_and_line_ends_stay_as_they_are(server, option):
    line, message = b"From bo@example.net Fri Jan  1 10:00:00 2027\n", PLAIN.replace(b"\r", b"")
    assert spamc(server.port, option, message=line + message).stdout == line + REPORT + message


def test_t3_a_first_line_that_starts_with_a_space_does_not_fold_into_ours(server):
    assert ask(server.port, "PROCESS", b" ham\r\n").body == FIELDS + b"\r\n ham\r\n"


@pytest.mark.parametrize("option", ["-E", "--headers"])
@pytest.mark.parametrize(
    ("score", "ours"), [(SPAM, FIELDS), (None, b"X-Spam-Verdict: unscored\r\n")]
)
def test_t2_t8_only_our_fields_come_out(server, option, score, ours):
    server.desk.usual = score
    assert spamc(server.port, option, message=FORGED).stdout == ours + UNFORGED


@pytest.mark.parametrize(
    ("option", "score", "code", "output"),
    [
        ("-c", SPAM, 1, b"7.4/5.0\n"),
        ("-c", HAM, 0, b"-1.8/5.0\n"),
        ("-c", None, 0, b"0.0/5.0\n"),
        ("-y", SPAM, 0, b"SPAMD_SPAM"),
        ("-R", SPAM, 0, b"7.4/5.0\n" + REPORT),
        ("-r", SPAM, 0, b"7.4/5.0\n" + REPORT),
        ("-r", HAM, 0, b""),
        ("-K", HAM, 0, b"SPAMD/1.5 0\n"),
    ],
)
def test_what_spamc_prints(server, option, score, code, output):
    server.desk.usual = score
    done = spamc(server.port, option, message=PLAIN)
    assert (done.returncode, done.stdout) == (code, output)


def test_aiospamc(server):
    async def ask_all():
        where = {"host": "127.0.0.1", "port": server.port}
        assert (await aiospamc.ping(**where)).message == "PONG"
        assert (await aiospamc.check(PLAIN, **where)).headers.spam.score == 7.4
        assert (await aiospamc.process(PLAIN, compress=True, **where)).body == FIELDS + PLAIN
        told = await aiospamc.tell(PLAIN, "spam", set_action="local", **where)
        assert told.headers.did_set.local

    asyncio.run(ask_all())


@pytest.mark.parametrize(
    ("arguments", "label"),
    [("-L spam", Label.SPAM), ("-L ham", Label.HAM), ("-L forget", None), ("-C revoke", Label.HAM)],
)
def test_spamc_teaches(server, arguments, label):
    done = spamc(server.port, "-u", "ana@example.org", *arguments.split(), message=PLAIN)
    assert server.desk.taught == [(PLAIN, "ana@example.org", label)]
    assert (b"successfully" in done.stdout) == arguments.startswith("-L")


@pytest.mark.parametrize(
    ("result", "status"),
    [(Outcome.KNOWN, 0), (InputError("no such user"), 65), (UnavailableError("/secret"), 75)],
)
def test_tell_claims_only_what_it_did(server, result, status):
    async def teach(*_):
        if isinstance(result, Exception):
            raise result
        return result

    server.desk.teach = teach
    data = exchange(server.port, request("TELL", PLAIN, Message_class="spam", Set="local"))
    assert parse(data) == (status, {}, b"")
    assert b"secret" not in data


@pytest.mark.parametrize(
    ("message", "fields", "status"),
    [
        (PLAIN, {"Set": "local"}, 76),
        (PLAIN, {"Set": "local", "Message_class": "eggs"}, 76),
        (PLAIN, {"Set": "local", "Remove": "local", "Message_class": "ham"}, 76),
        (PLAIN, {"Set": "remote", "Message_class": "spam"}, 76),
        (b"", {"Set": "local", "Message_class": "spam"}, 65),
    ],
)
def test_a_muddled_tell_teaches_nothing(server, message, fields, status):
    assert ask(server.port, "TELL", message, **fields).status == status
    assert not server.desk.taught


def test_by_default_even_loopback_may_not_teach(caplog):
    with Listener("spamc") as server:
        assert ask(server.port, "TELL", PLAIN, Message_class="spam", Set="local").status == 77
        assert not server.desk.taught
    assert "not in `trusted`" in caplog.text


def test_a_peer_on_a_unix_socket_may_teach_if_trusted(tmp_path):
    with Listener("spamc", path=tmp_path / "s", trusted=["unix"]) as server:
        spamc(tmp_path / "s", "-L", "ham", message=PLAIN)
        assert server.desk.taught == [(PLAIN, None, Label.HAM)]


def test_a_stranger_is_not_served(server, monkeypatch):
    monkeypatch.setattr(gated, "peer_of", lambda _: ip_address("192.0.2.7"))
    assert ask(server.port, "CHECK", PLAIN).status == 77
    assert not server.desk.scored


@pytest.mark.parametrize(("limit", "advised"), [(0.95, True), (0.995, False)])
def test_reject_above_is_advice(limit, advised):
    with Listener("spamc", {"reject_above": limit}) as server:
        server.desk.usual = SPAM
        assert (b"Advice: reject\n" in ask(server.port, "REPORT", PLAIN).body) == advised
        assert (b",SPAMD_REJECT" in ask(server.port, "SYMBOLS", PLAIN).body) == advised
        assert ask(server.port, "PROCESS", PLAIN).body == FIELDS + PLAIN


def test_a_refusal_reaches_a_client_that_is_still_sending():
    with Listener("spamc", limits={"message_bytes": 1000}) as server:
        assert ask(server.port, "PROCESS", bytes(5_000_000)).status == 65
        assert ask(server.port, "CHECK", zlib.compress(bytes(1001)), Compress="zlib").status == 65
        assert parse(exchange(server.port, b"x" * 5_000_000)).status == 76
        assert ask(server.port, "TELL", bytes(1001)).status == 65
        assert not server.desk.scored
        assert server.desk.oversize == ["spamc"] * 2


def test_too_many_connections_is_a_temporary_failure():
    with Listener("spamc", limits={"connections": 1}) as server, connect(server.port):
        wait_until(lambda: len(server.gate))
        assert ask(server.port, "CHECK", PLAIN).status == 75


def test_too_much_mail_at_once_is_a_temporary_failure(monkeypatch):
    monkeypatch.setattr(gate, "MAX_HELD_BYTES", 0)
    with Listener("spamc", limits={"message_bytes": len(PLAIN)}) as server:
        server.desk.may_score.clear()
        with connect(server.port) as first, connect(server.port) as second:
            first.sendall(request("CHECK", PLAIN))
            second.sendall(request("CHECK", PLAIN))
            wait_until(lambda: len(server.desk.scored) == 2)
            assert ask(server.port, "CHECK", PLAIN).status == 75


def test_t10_a_silent_client_is_dropped_but_not_one_that_waits_for_its_score():
    with Listener("spamc", limits={"idle_seconds": 0.5}) as server:
        server.desk.may_score.clear()
        with connect(server.port) as waiting:
            waiting.sendall(request("CHECK", PLAIN))
            with connect(server.port) as silent:
                assert read_all(silent) == b""
            server.desk.may_score.set()
            assert parse(read_all(waiting)).status == 0


def test_finishing_closes_idle_connections_and_answers_the_rest(server):
    server.desk.may_score.clear()
    with connect(server.port) as idle, connect(server.port) as busy:
        busy.sendall(request("CHECK", PLAIN))
        wait_until(lambda: server.desk.scored and len(server.gate) == 2)
        server.finish_all()
        assert read_all(idle) == b""
        server.desk.may_score.set()
        assert parse(read_all(busy)).status == 0


def test_a_client_may_vanish_while_its_mail_is_scored(server):
    server.desk.may_score.clear()
    with connect(server.port) as connection:
        connection.sendall(request("PROCESS", PLAIN))
        wait_until(lambda: server.desk.scored)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1" + bytes(7))  # a reset
    server.desk.may_score.set()
    assert ask(server.port, "CHECK", PLAIN).status == 0
