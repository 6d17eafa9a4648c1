import os
import signal
import smtplib
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import pytest

from spamd.daemon.board import DEATHS, Board
from spamd.daemon.children import Children
from spamd.labels import Outcome
from tests.daemon.node import ANA, SENDER, Node
from tests.support.mail import ham, spam
from tests.support.programs import SPAMD, is_listening, require, wait_until
from tests.support.spamc_client import exchange


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM])
def test_dead_workers_are_replaced_and_their_counts_kept(node, blow):
    node.send(ham(1))
    dead = node.pids("worker")
    for pid in dead:
        os.kill(pid, blow)
    wait_until(lambda: len(set(node.pids("worker")) - set(dead)) == 2, what="new workers")
    node.send(ham(2))
    assert node.metric("messages_total") == node.metric("process_deaths_total") == 2
    wait_until(lambda: f"worker {dead[0]} died" in node.log)


def test_a_lesson_waits_for_the_learner_to_be_replaced(node):
    (learner,) = node.pids("learner")
    os.kill(learner, signal.SIGKILL)
    wait_until(lambda: learner not in node.pids("learner"))
    assert node.teach(spam(1)) is Outcome.LEARNED


def test_mail_flows_while_the_learner_is_stuck(node):
    node.train()
    (learner,) = node.pids("learner")
    os.kill(learner, signal.SIGSTOP)
    try:
        assert node.send(spam(100)) == "spam"
    finally:
        os.kill(learner, signal.SIGCONT)


def test_the_learner_is_nicer_than_the_workers(node):
    learner, worker = node.pids("learner")[0], node.pids("worker")[0]
    assert os.getpriority(os.PRIO_PROCESS, learner) > os.getpriority(os.PRIO_PROCESS, worker)


def test_no_worker_loads_numpy(node, tmp_path):
    node.change(train_dir=tmp_path / "train")
    node.teach(spam(1))
    node.send(ham(1))
    for pid in node.pids("worker"):
        assert "_multiarray_umath" not in Path(f"/proc/{pid}/maps").read_text()


def test_children_die_with_the_supervisor_and_free_its_ports(node):
    killed = node.process
    killed.kill()
    killed.wait()
    node.start()
    assert node.send(ham(1)) == "unsure"
    with pytest.raises(ProcessLookupError):
        wait_until(lambda: os.killpg(killed.pid, 0))


def sockets_of(pid):
    return sum(os.readlink(fd).startswith("socket:") for fd in Path(f"/proc/{pid}/fd").iterdir())


@pytest.mark.parametrize(("count", "least"), [(4, 1), (24, 10)])
def test_long_lived_connections_are_shared_evenly(node, count, least):
    def loads():
        return [sockets_of(pid) - idle for pid, idle in before.items()]

    before = {pid: sockets_of(pid) for pid in node.pids("worker")}
    with ExitStack() as stack:
        address = ("127.0.0.1", node.ports["smtp"])
        clients = [stack.enter_context(socket.create_connection(address)) for _ in range(count)]
        assert all(client.recv(100).startswith(b"220") for client in clients)
        assert min(loads()) >= least


def test_a_stuck_worker_does_not_keep_the_others_from_accepting(node):
    stuck = node.pids("worker")[0]
    os.kill(stuck, signal.SIGSTOP)
    try:
        with ExitStack() as stack:
            clients = [stack.enter_context(node.connect()) for _ in range(12)]
            assert node.send(ham(1), client=clients[-1]) == "unsure"
    finally:
        os.kill(stuck, signal.SIGCONT)


def test_nor_does_it_while_the_others_answer_spamc(tmp_path, hop):
    def ping():
        while not done.is_set():
            exchange(node.ports["spamc"], b"PING SPAMC/1.5\r\n\r\n")

    done = Event()
    with Node(tmp_path, hop, workers=4) as node, ExitStack() as stack:
        stuck = node.pids("worker")[0]
        os.kill(stuck, signal.SIGSTOP)
        stack.callback(os.kill, stuck, signal.SIGCONT)
        pool = stack.enter_context(ThreadPoolExecutor(3))
        stack.callback(done.set)
        pings = [pool.submit(ping) for _ in range(3)]
        for _ in range(24):
            client = stack.enter_context(
                socket.create_connection(("127.0.0.1", node.ports["smtp"]), timeout=20)
            )
            assert client.recv(100).startswith(b"220")
        assert not any(job.done() for job in pings)


def test_a_worker_refuses_connections_before_it_runs_out_of_files(tmp_path, hop):
    with (
        Node(tmp_path, hop, [require("prlimit"), "--nofile=140", *SPAMD], workers=1) as node,
        ExitStack() as stack,
    ):
        clients = [stack.enter_context(node.connect()) for _ in range(6)]
        with pytest.raises(smtplib.SMTPConnectError, match="421"):
            node.connect()
        assert node.send(ham(1), client=clients[-1]) == "unsure"
        assert "limits.connections is cut to 6 by the limit on open files" in node.log


def start_sending(client, message):
    client.mail(SENDER)
    client.rcpt(ANA)
    assert client.docmd("DATA")[0] == 354
    client.send(message)


@pytest.mark.parametrize(
    ("kill", "order"),
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM), (os.killpg, signal.SIGINT)],
)
def test_stopping_finishes_the_mail_in_flight(node, kill, order):
    with node.connect() as idle, node.connect() as busy:
        start_sending(busy, ham(1))
        kill(node.process.pid, order)
        wait_until(lambda: not is_listening(node.ports["smtp"]), what="the port to close")
        assert idle.getreply()[0] == 421
        assert busy.docmd(".")[0] == 250
        assert node.process.wait(20) == 0
        idle.close()
        busy.close()
    assert node.hop.messages[0].data.endswith(ham(1))
    assert "Traceback" not in node.log
    assert " error " not in node.log
    assert node.log.endswith("stopped\n")


def test_a_second_ctrl_c_does_not_wait(node):
    with node.connect() as busy:
        start_sending(busy, ham(1))
        node.process.send_signal(signal.SIGINT)
        wait_until(lambda: "stopping" in node.log)
        node.process.send_signal(signal.SIGINT)
        node.process.wait(20)
        with pytest.raises(smtplib.SMTPServerDisconnected):
            busy.docmd(".")
    assert not node.hop.messages


def test_systemd_hears_of_each_change(tmp_path, hop, monkeypatch):
    def hear(wanted):
        while wanted not in (notice := manager.recv(4096).decode()):
            assert notice == "WATCHDOG=1"
        return notice

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(20)
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
        monkeypatch.setenv("WATCHDOG_USEC", "2000000")
        with Node(tmp_path, hop) as node:
            assert "STATUS=smtp on" in hear("READY=1")
            hear("WATCHDOG=1")
            node.hang_up()
            assert "MONOTONIC_USEC=" in hear("RELOADING=1")
            hear("READY=1")
        hear("STOPPING=1")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_that_keeps_failing_is_replaced_ever_more_slowly():
    board = Board()
    children = Children(board)
    start = time.monotonic()
    while board.total(DEATHS) < 6:
        if not children.of("worker"):
            children.start("worker", 1, lambda: os._exit(1))
        time.sleep(0.005)
        children.reap()
    assert time.monotonic() - start > 0.02 + 0.04 + 0.08 + 0.16


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("role", ["worker", "learner"])
def test_a_process_without_a_heartbeat_is_killed(role):
    children = Children(Board())
    children.start(role, 1, lambda: time.sleep(60))
    (child,) = children
    children.kill_hung(elapsed=40, limit=60)
    assert child.told is None
    children.kill_hung(elapsed=40, limit=60)
    wait_until(lambda: children.reap() or not children.of(role))
