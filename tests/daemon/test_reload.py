import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from spamd.labels import Outcome
from tests.daemon.node import local
from tests.support.mail import SALES, WORK, about, ham, spam
from tests.support.next_hop import NextHop
from tests.support.programs import free_port, is_listening, wait_until

OTHER_MODELS = [{"kind": "M1", "unit": "word", "zone": "text"}]


def test_open_connections_keep_the_old_config_and_new_ones_get_the_new(node):
    old_workers = node.pids("worker")
    with NextHop() as new_hop, node.connect() as client:
        node.change(smtp=node.keys["smtp"] | {"relay": new_hop.address}, workers=3)
        old_hop = node.hop
        node.send(ham(1), client=client)
        node.hop = new_hop
        node.send(ham(2))
    assert len(old_hop.messages) == len(new_hop.messages) == 1
    wait_until(lambda: not set(old_workers) & set(node.pids("worker")), what="the old workers")
    assert len(node.pids("worker")) == 3
    assert node.metric("messages_total") == 2
    assert node.metric("process_deaths_total") == 0


def test_no_mail_or_lesson_fails_during_a_run_of_reloads(node):
    done = Event()

    def repeat(act):
        results = []
        while not done.is_set():
            results.append(act(len(results)))
        return set(results)

    with ThreadPoolExecutor() as pool:
        mail = pool.submit(repeat, lambda number: node.send(ham(number)))
        checks = pool.submit(repeat, lambda number: node.probability(ham(number)))
        lessons = pool.submit(repeat, lambda number: node.teach(spam(number)))
        try:
            for _ in range(4):
                node.process.send_signal(signal.SIGHUP)
                node.hang_up()
        finally:
            done.set()
    assert mail.result() == {"unsure"}
    assert None not in checks.result()
    assert lessons.result() == {Outcome.LEARNED}


def test_changed_listeners_are_rebound(node):
    port = free_port()
    del node.keys["spamc"]
    node.change(milter={"listen": local(port)})
    assert is_listening(port)
    assert not is_listening(node.ports["spamc"])
    assert set(node.control().status()["listeners"]) == {"smtp", "milter", "http"}


def test_a_bad_config_changes_nothing(node, tmp_path):
    workers, spare = node.pids("worker"), free_port()
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        taken = {"listen": local(squatter.getsockname()[1])}
        faults = {
            "'workers'": {"wokers": 1},
            "missing.map": {"aliases": ["missing.map"]},
            "already in use": {"milter": {"listen": local(spare)}, "http": taken},
            "takes a restart": {"state_dir": tmp_path / "elsewhere"},
        }
        for cause, keys in faults.items():
            node.change(**keys)
            assert cause in node.log.splitlines()[-1]
    assert node.pids("worker") == workers
    assert not is_listening(spare)
    assert node.metric("failed_reloads_total") == len(faults)
    assert node.send(ham(1)) == "unsure"


@pytest.mark.parametrize("keeps_connection", [False, True])
def test_mail_is_scored_throughout_a_change_of_models(node, keeps_connection):
    node.train()
    unclear = about(f"{WORK} {SALES}", 1, "example.com")
    before = node.probability(unclear)
    with ThreadPoolExecutor() as pool, node.connect() as kept:
        client = kept if keeps_connection else None
        change = pool.submit(node.change, models=OTHER_MODELS)
        verdicts = set()
        while not change.done():
            verdicts.add(node.send(spam(100), client=client))
        verdicts.add(node.send(spam(100), client=client))
    assert verdicts == {"spam"}
    wait_until(lambda: node.probability(unclear) != before, what="the new models")
    assert node.probability(unclear) == pytest.approx(node.score(unclear)["probability"], abs=1e-4)
