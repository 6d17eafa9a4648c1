"""No kill and no full disk loses a lesson that was acknowledged, or needs repair by hand."""

import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event

import pytest

from spamd.errors import StoreError, UnavailableError
from spamd.labels import Label, Outcome
from tests.daemon.node import ANA, Node, file_as_junk, make_maildir
from tests.support.mail import ham, spam, write_all
from tests.support.programs import SPAMD, wait_until

USERS = (ANA, "cy@example.org", None)
PROBES = [(make(9000), user) for make in (ham, spam) for user in USERS]


def lesson(number):
    make, label = (spam, Label.SPAM) if number % 2 else (ham, Label.HAM)
    return make(number), label, USERS[number % len(USERS)]


@contextmanager
def teaching(node):
    """Teach without a pause. Gives the growing list of the lessons that were acknowledged."""
    acknowledged, done, numbers = [], Event(), count(1000)

    def teach():
        while not done.is_set():
            try:
                node.teach(*(given := lesson(next(numbers))))
                acknowledged.append(given)
            except UnavailableError:
                time.sleep(0.01)

    with ThreadPoolExecutor() as pool:
        teachers = [pool.submit(teach) for _ in range(2)]
        try:
            yield acknowledged
        finally:
            done.set()
    for teacher in teachers:
        teacher.result()


def wait_for_more(acknowledged):
    before = len(acknowledged)
    wait_until(lambda: len(acknowledged) > before, seconds=60, what="a lesson")


def assert_all_known(node, lessons):
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda given: node.teach(*given), lessons)) == {Outcome.KNOWN}


def scores(node):
    return [node.score(*probe)["log_odds"] for probe in PROBES]


def assert_tables_match_the_ledger(node):
    node.stop()
    before = scores(node)
    shutil.rmtree(node.state / "tables")
    assert scores(node) == pytest.approx(before)


def test_170_kills_of_the_daemon_or_its_learner(node):
    draw = random.Random(7)
    with teaching(node) as acknowledged:
        for kill in range(170):
            wait_for_more(acknowledged)
            time.sleep(draw.uniform(0, 0.03))
            if kill % 10:
                (learner,) = wait_until(lambda: node.pids("learner"))
                os.kill(learner, signal.SIGKILL)
            else:
                node.kill()
                node.start()
    assert_all_known(node, acknowledged)
    assert node.send(spam(9000)) == "spam"
    assert_tables_match_the_ledger(node)


def test_30_kills_of_the_learn_command(tmp_path, hop):
    draw, node = random.Random(7), Node(tmp_path, hop)
    node.train()
    acknowledged, kills, lifetime = [], 0, 0.0
    for batch in count(1):
        mail = [spam(batch * 100 + number) for number in range(20)]
        folder, start = write_all(tmp_path / str(batch), mail), time.monotonic()
        command = [*SPAMD, "learn", "--spam", "--user", ANA, "--config", node.config, folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as learn:
            with suppress(subprocess.TimeoutExpired):
                learn.wait(draw.uniform(0.5, 1.1) * lifetime or None)
            learn.kill()
        if learn.returncode == 0:
            lifetime = time.monotonic() - start
            acknowledged += [(message, Label.SPAM, ANA) for message in mail]
            continue
        assert learn.returncode == -signal.SIGKILL
        if (kills := kills + 1) == 30:
            break
    with node:
        assert_all_known(node, acknowledged)
        assert_tables_match_the_ledger(node)


@pytest.fixture
def full_disk(tmp_path):
    """`with full_disk(node):` leaves no room for its state."""
    state = tmp_path / "state"
    state.mkdir()

    @contextmanager
    def filled(node):
        with suppress(OSError), (state / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**16))
        yield
        (state / "ballast").unlink()

    @contextmanager
    def limited(node):
        (learner,) = node.pids("learner")
        resource.prlimit(learner, resource.RLIMIT_FSIZE, (0, 0))
        yield  # the limit ends with that learner

    mount = ["mount", "-t", "tmpfs", "-o", "size=128m,mode=700", "tmpfs", state]
    if subprocess.run(mount, capture_output=True).returncode:
        yield limited
    else:
        yield filled
        subprocess.run(["umount", "--lazy", state], check=True)


def test_t8_a_full_disk_stops_only_the_learning(tmp_path, hop, full_disk):
    maildir = make_maildir(tmp_path / "mail" / ANA)
    with Node(tmp_path, hop, maildir=f"{tmp_path}/mail/{{address}}") as node:
        node.train()
        acknowledged = []
        with full_disk(node):
            with suppress(StoreError):
                for number in range(1000, 1200):
                    node.teach(*lesson(number))
                    acknowledged.append(lesson(number))
            assert len(acknowledged) < 200
            file_as_junk(maildir, "moved", spam(500))
            assert node.send(spam(9000)) == "spam"
            node.stop()
            node.start()
            assert node.send(spam(9000)) == "spam"
        wait_until(lambda: f"user={ANA} id=<500." in node.log, what="the move")
        assert node.teach(*lesson(2000)) is Outcome.LEARNED
        assert_all_known(node, [*acknowledged, lesson(2000), (spam(500), Label.SPAM, ANA)])
        assert node.metric("process_deaths_total") == 0
        assert_tables_match_the_ledger(node)


DAMAGES = {
    "cut short": lambda path: os.truncate(path, 100),
    "overwritten": lambda path: path.write_bytes(random.Random(1).randbytes(path.stat().st_size)),
    "deleted": os.unlink,
}


@pytest.mark.parametrize("running", [True, False], ids=["running", "stopped"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_t8_damaged_tables_mend_themselves(node, damage, running):
    node.train()
    node.teach(ham(500), Label.SPAM)
    before = node.probability(ham(501))
    if not running:
        node.stop()
    for table in [path for path in (node.state / "tables").rglob("*") if path.is_file()]:
        DAMAGES[damage](table)
    if not running:
        node.start()
    assert node.send(ham(100), to="cy@example.org") != "spam"
    wait_until(lambda: node.probability(ham(501)) == before, what="the same score")
    assert node.metric("process_deaths_total") == 0


def test_a_backup_taken_under_load_restores_to_the_same_scores(node, tmp_path, hop):
    node.train()
    with teaching(node) as acknowledged:
        wait_for_more(acknowledged)
        before = list(acknowledged)
        node.run("backup", tmp_path / "busy.backup")
    node.run("backup", tmp_path / "last.backup")

    with_all = Node(tmp_path / "with-all", hop)
    with_all.run("restore", tmp_path / "last.backup")
    assert scores(with_all) == pytest.approx(scores(node))

    with_some = Node(tmp_path / "with-some", hop)
    with_some.run("restore", tmp_path / "busy.backup")
    with with_some:
        assert_all_known(with_some, before)
        assert with_some.send(spam(9000)) == "spam"
        assert_tables_match_the_ledger(with_some)


def test_nothing_in_the_state_or_a_backup_is_open_to_others(tmp_path, hop):
    node = Node(tmp_path, hop, train_dir=tmp_path / "state/train")
    node.start(umask=0)
    try:
        node.teach(spam(1))
        node.send(ham(1))
        node.run("learn", "--ham", "--user", "cy@example.org", "-", stdin=ham(2), umask=0)
        node.run("backup", tmp_path / "backup", umask=0)
        for path in (tmp_path / "backup", node.state, *node.state.rglob("*")):
            allowed = 0o660 if path.is_socket() else 0o700
            assert not stat.S_IMODE(path.stat().st_mode) & ~allowed, path
    finally:
        node.stop()
