import smtplib
import socket
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from spamd.daemon.control_client import ControlClient
from spamd.settings.loader import STANDALONE_ADDRESS
from tests.daemon.node import ANA, SENDER, local
from tests.support.daemon import Daemon
from tests.support.mail import ham
from tests.support.programs import SPAMD, free_port, is_listening, spamd, wait_until, write_config


def refusal(config):
    """The one line with which `spamd serve` refuses to start."""
    done = spamd("serve", config=config, expect=None, timeout=60)
    assert done.returncode != 0
    (line,) = (done.stdout + done.stderr).splitlines()
    return line


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        address = local(squatter.getsockname()[1])
        line = refusal(write_config(tmp_path, spamc={"listen": address}))
    assert f"spamc cannot listen on {address}: the address is already in use" in line


PROXY = {"listen": local(free_port()), "relay": local(free_port())}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"wokers": 2}, "'workers'"),
        ({"aliases": ["missing.map"]}, "missing.map"),
        ({"smtp": PROXY | {"tls_certificate": "missing.pem"}}, "missing.pem"),
        ({"smtp": PROXY, "spamc": {"listen": PROXY["listen"]}}, "smtp and spamc both listen"),
        ({"state_dir": "spamd.yaml/state"}, "cannot use state_dir"),
        ({"spamc": {"listen": "unix:/dev/null/spamc"}}, "spamc cannot listen"),
    ],
)
def test_a_bad_config_gives_one_line(tmp_path, keys, cause):
    assert cause in refusal(write_config(tmp_path, **keys))


def test_a_missing_config_gives_one_line(tmp_path):
    assert "nowhere.yaml" in refusal(tmp_path / "nowhere.yaml")


def test_a_store_of_a_newer_format_is_refused(tmp_path):
    config = write_config(tmp_path)
    spamd("learn", "--ham", "-", stdin=ham(1), config=config)
    with closing(sqlite3.connect(tmp_path / "state/ledger.db")) as ledger, ledger:
        ledger.execute("UPDATE facts SET value = '99' WHERE name = 'format'")
    assert "format 99" in refusal(config)


def test_a_second_daemon_is_refused_and_harms_nothing(node, tmp_path):
    assert f"{local(node.ports['smtp'])}: the address is already in use" in refusal(node.config)
    other = write_config(tmp_path / "other", state_dir=node.state, control="other.sock")
    assert f"another spamd is serving {node.state}" in refusal(other)
    assert node.control().status()["pid"] == node.process.pid


def test_a_file_in_place_of_a_socket_is_left_alone(tmp_path):
    (tmp_path / "precious").write_text("notes")
    assert "in use" in refusal(write_config(tmp_path, control="precious"))
    assert (tmp_path / "precious").read_text() == "notes"


def test_unix_sockets_get_their_modes_and_are_cleared_away(tmp_path):
    paths = {name: tmp_path / "run" / name for name in ("spamc", "milter")}
    listeners = {name: {"listen": f"unix:{path}"} for name, path in paths.items()}
    with Daemon(tmp_path, trusted=["unix"], **listeners) as daemon:
        daemon.kill()
        daemon.start()  # over the sockets that the last one left
        assert mode(tmp_path / "run") == 0o755
        assert mode(paths["milter"]) == 0o666
        assert mode(paths["spamc"]) == mode(tmp_path / "state/control.sock") == 0o660
    assert not list((tmp_path / "run").iterdir())


def test_the_control_socket_may_have_a_long_path(tmp_path):
    with Daemon(tmp_path / ("long" * 40)) as daemon:
        assert ControlClient(daemon.folder / "state/control.sock").status()["workers"] == 2


@pytest.mark.usefixtures("no_config")
def test_with_no_config_it_stands_alone_and_says_so(tmp_path):
    if is_listening(STANDALONE_ADDRESS.port):
        pytest.skip("this machine runs a spamd of its own")
    log, mail = tmp_path / "log", tmp_path / "xdg/spamd/mail"
    with log.open("wb") as output, subprocess.Popen([*SPAMD, "serve"], stderr=output) as daemon:
        try:
            wait_until(lambda: "ready for mail" in log.read_text(), what="the daemon")
            with smtplib.SMTP(STANDALONE_ADDRESS.host, STANDALONE_ADDRESS.port, "a") as client:
                client.sendmail(SENDER, ANA, ham(1))
        finally:
            daemon.terminate()
    assert "no config" in log.read_text()
    assert str(mail) in log.read_text()
    assert len(list(mail.glob("example.org/ana/new/*"))) == 1
