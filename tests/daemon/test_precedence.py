import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from os import SCHED_BATCH, SCHED_IDLE, SCHED_OTHER

import pytest

from spamd.daemon.board import DELAY_SUM, MAY_GIVE_WAY, Board
from spamd.daemon.children import Child
from spamd.daemon.precedence import Precedence
from spamd.daemon.worker import RETIRE
from spamd.labels import Outcome
from tests.daemon.node import Node
from tests.support.mail import ham, spam
from tests.support.programs import SPAMD, require, wait_until

CORES = os.sched_getaffinity(0)


@pytest.fixture
def privileged():
    if subprocess.run(["nice", "-n", "-1", "true"], capture_output=True).stderr:
        pytest.skip("needs the right to raise a process's priority")


def threads_of(pid):
    return map(int, os.listdir(f"/proc/{pid}/task"))


def classes_of(pid):
    return set(map(os.sched_getscheduler, threads_of(pid)))


def cores_of(pid):
    return set().union(*map(os.sched_getaffinity, threads_of(pid)))


@contextmanager
def busy_process():
    """They all share one core. Each has a name such as Python 3.14 gives to a thread."""
    script = "print(end='T-2 (run) x', file=open('/proc/self/comm', 'w'))\nprint(flush=True)\n"
    command = [sys.executable, "-c", script + "while True: pass"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            os.sched_setaffinity(process.pid, [min(CORES)])
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_the_learner_gives_way_for_as_long_as_mail_flows(privileged, two_cores, node):
    (learner,), workers = node.pids("learner"), node.pids("worker")
    assert classes_of(learner) == {SCHED_OTHER}
    wait_until(lambda: node.send(ham(1)) and classes_of(learner) == {SCHED_IDLE})
    wait_until(lambda: node.send(ham(1)) and len(cores_of(learner)) == 1)
    apart = [[core] for core in two_cores]
    wait_until(lambda: node.send(ham(1)) and sorted([*cores_of(pid)] for pid in workers) == apart)
    assert node.teach(spam(1)) is Outcome.LEARNED
    wait_until(lambda: classes_of(learner) == {SCHED_OTHER})
    wait_until(lambda: all(cores_of(pid) == set(two_cores) for pid in (learner, *workers)))
    assert all(classes_of(pid) == {SCHED_OTHER} for pid in node.pids("worker"))


@pytest.fixture
def board():
    return Board()


@pytest.fixture
def class_after(privileged, board):
    precedence = Precedence(board)
    board.row(1)[MAY_GIVE_WAY] = 1

    def look(learner, messages, workers=(), retiring=()):
        board.own[DELAY_SUM] += messages / 1000
        children = [Child(worker.pid, "worker", plan=1, row=2) for worker in workers]
        children += [Child(old.pid, "worker", plan=0, row=3, told=RETIRE) for old in retiring]
        precedence.look(Child(learner.pid, "learner", plan=1, row=1), children)
        return os.sched_getscheduler(learner.pid)

    return look


def test_a_starved_learner_gets_its_share_though_mail_flows(class_after):
    with busy_process() as learner:
        wait_until(lambda: class_after(learner, messages=1) == SCHED_IDLE)
        with busy_process():
            wait_until(lambda: class_after(learner, messages=1) == SCHED_OTHER)
        wait_until(lambda: class_after(learner, messages=1) == SCHED_IDLE)


@pytest.fixture
def two_cores():
    if len(CORES) < 2:
        pytest.skip("needs two cores")
    os.sched_setaffinity(0, sorted(CORES)[:2])
    yield sorted(CORES)[:2]
    os.sched_setaffinity(0, CORES)


@contextmanager
def sleepers(count):
    with ExitStack() as stack:
        start = partial(subprocess.Popen, ["cat"], stdin=subprocess.PIPE)
        yield [stack.enter_context(start()) for _ in range(count)]


def test_on_two_cores_each_keeps_to_one_while_mail_flows(class_after, two_cores):
    def cores_after(messages):
        class_after(learner, messages, workers)
        return [sorted(cores_of(process.pid)) for process in (learner, *workers)]

    first, second = two_cores
    with busy_process() as learner, sleepers(2) as workers:
        wait_until(lambda: cores_after(messages=1) == [[first], [second], [first]])
        wait_until(lambda: cores_after(messages=0) == [two_cores] * 3)


def test_a_retiring_worker_is_let_go_and_its_successors_are_kept_apart(class_after, two_cores):
    def cores_after(*children):
        class_after(learner, 1, *children)
        return [sorted(cores_of(process.pid)) for process in (*old, *new)]

    first, second = two_cores
    with busy_process() as learner, sleepers(2) as old, sleepers(2) as new:
        wait_until(lambda: cores_after(old) == [[second], [first], two_cores, two_cores])
        wait_until(lambda: cores_after(new, old) == [two_cores, two_cores, [second], [first]])
        wait_until(lambda: cores_after(new[:1], old) == [two_cores] * 3 + [[first]])


def test_workers_are_let_go_when_a_new_learner_cannot_give_way(class_after, board, two_cores):
    def cores_after_mail():
        class_after(learner, 1, workers)
        return len(cores_of(workers[0].pid))

    with busy_process() as learner, sleepers(2) as workers:
        wait_until(lambda: cores_after_mail() == 1)
        board.row(1)[MAY_GIVE_WAY] = 0
        wait_until(lambda: cores_after_mail() == 2)


@pytest.mark.parametrize(("count", "crowded"), [(1, 2), (2, 1)], ids=["one worker", "more cores"])
def test_with_room_to_spare_no_worker_is_tied(class_after, two_cores, monkeypatch, count, crowded):
    monkeypatch.setattr("spamd.daemon.precedence.CROWDED_CORES", crowded)
    with busy_process() as learner, sleepers(count) as workers:
        wait_until(lambda: class_after(learner, 1, workers) == SCHED_IDLE)
        assert cores_of(workers[0].pid) == set(two_cores)


@pytest.mark.parametrize(
    ("starter", "niceness", "policy"),
    [
        ("prlimit --nice=0 setpriv --bounding-set=-sys_nice --inh-caps=-sys_nice", 6, SCHED_OTHER),
        ("nice -n 19", 19, SCHED_OTHER),
        ("chrt --batch 0", 5, SCHED_BATCH),
    ],
)
def test_a_learner_that_could_not_come_back_as_it_was_never_gives_way(
    privileged, tmp_path, hop, starter, niceness, policy
):
    program, *arguments = starter.split()
    with Node(tmp_path, hop, [require(program), *arguments, *SPAMD]) as node:
        (learner,) = node.pids("learner")
        for number in range(10):
            node.send(ham(number))
            wait_until(lambda count=number + 1: node.log.count(" message ") == count)
            assert classes_of(learner) == {policy}
        assert os.getpriority(os.PRIO_PROCESS, learner) == min(19, os.nice(0) + niceness)
