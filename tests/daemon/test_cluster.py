"""Three daemons, each with a state folder of its own, on one real PostgreSQL."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from spamd.errors import UnavailableError
from spamd.labels import Label, Outcome
from tests.daemon.node import ANA, Node, file_as_junk, make_maildir
from tests.support.mail import about, ham, spam
from tests.support.postgres import Postgres
from tests.support.programs import wait_until

HOBBY = "knitting yarn needles pattern wool stitch scarf sweater purl cable"


def newsletter(number):
    return about(HOBBY, number, "crafts.example")


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def maildir(tmp_path):
    return make_maildir(tmp_path / "mail" / ANA)


@pytest.fixture
def nodes(postgres, tmp_path, hop, maildir):
    """The first is the mailbox host."""
    keys = {"database": postgres.new_database(), "workers": 1}
    nodes = [
        Node(tmp_path / "imap", hop, maildir=f"{tmp_path}/mail/{{address}}", **keys),
        Node(tmp_path / "mx1", hop, **keys),
        Node(tmp_path / "mx2", hop, **keys),
    ]
    with ExitStack() as stack:
        for node in nodes:
            stack.enter_context(node)
        nodes[1].train()
        wait_until(lambda: all(node.probability(spam(100)) > 0.9 for node in nodes))
        yield nodes


def agreed(nodes, message):
    """The probability, if every node gives the same."""
    first, *others = (node.probability(message) for node in nodes)
    return first if set(others) == {first} else None


def wait_for_rise(nodes, message, before, seconds):
    wait_until(lambda: (agreed(nodes, message) or 0) > before, seconds, "the nodes to learn")


def test_a_lesson_on_one_node_shows_on_all_within_2_seconds(nodes):
    before = wait_until(lambda: agreed(nodes, newsletter(1)))
    nodes[2].teach(newsletter(2))
    wait_for_rise(nodes, newsletter(1), before, seconds=2)


def test_lessons_on_all_nodes_at_once_leave_them_agreeing(nodes):
    def teach(number):
        return nodes[number % 3].teach(newsletter(number // 2))

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(teach, range(60)))
    assert outcomes.count(Outcome.LEARNED) == outcomes.count(Outcome.KNOWN) == 30
    for probe in (newsletter(100), about("knitting agenda yarn minutes", 1, "example.net")):
        wait_until(lambda probe=probe: agreed(nodes, probe) is not None, seconds=2)


def test_the_mailbox_host_knows_the_verdict_of_another_node(nodes):
    assert nodes[1].send(spam(100)) == "spam"

    def corrected():
        nodes[0].teach(spam(100), None)
        nodes[0].teach(spam(100), Label.HAM)
        return nodes[0].metric("corrections_total", verdict="spam")

    wait_until(corrected)


def test_when_the_learning_node_dies_another_takes_over(nodes):
    import psycopg

    def is_frozen_with_the_lock():
        os.kill(learner, signal.SIGSTOP)
        locks = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted"
        return database.execute(locks).fetchall() or os.kill(learner, signal.SIGCONT)

    def keep_teaching():
        for number in range(200, 100_000):
            dying.teach(ham(number), Label.HAM, None)

    dying, *survivors = nodes[1], nodes[0], nodes[2]
    (learner,) = dying.pids("learner")
    with psycopg.connect(dying.keys["database"]) as database, ThreadPoolExecutor() as pool:
        teaching = pool.submit(keep_teaching)
        try:
            wait_until(is_frozen_with_the_lock)
        finally:
            dying.kill()
    assert isinstance(teaching.exception(), UnavailableError)
    before = wait_until(lambda: agreed(survivors, newsletter(1)))
    assert survivors[1].teach(newsletter(2)) is Outcome.LEARNED
    wait_for_rise(survivors, newsletter(1), before, seconds=2)
    dying.start()
    wait_for_rise(nodes, newsletter(1), before, seconds=20)


def test_without_the_database_mail_is_scored_and_moves_catch_up(nodes, postgres, maildir):
    before = wait_until(lambda: agreed(nodes, newsletter(1)))
    postgres.stop()
    try:
        nodes[0].stop()
        nodes[0].start()
        file_as_junk(maildir, "moved", newsletter(2))
        assert [node.send(spam(100)) for node in nodes] == ["spam"] * 3
        with pytest.raises(UnavailableError):
            nodes[1].teach(spam(101))
        wait_until(lambda: nodes[1].get("/healthz") == (200, "ok, but not learning\n"))
    finally:
        postgres.start()
    wait_for_rise(nodes, newsletter(1), before, seconds=30)
    wait_until(lambda: all(node.metric("store_up") for node in nodes))
    assert [node.metric("process_deaths_total") for node in nodes] == [0, 0, 0]


def test_a_site_moves_from_sqlite_to_postgresql_and_back(postgres, node, tmp_path, hop):
    node.train()
    node.teach(newsletter(2))
    expected, source = node.score(newsletter(1), ANA), node
    for name, keys in (("there", {"database": postgres.new_database()}), ("back", {})):
        source.run("backup", tmp_path / f"{name}.backup")
        source = Node(tmp_path / name, hop, **keys)
        source.run("restore", tmp_path / f"{name}.backup")
        assert source.score(newsletter(1), ANA) == expected
