import platform
from contextlib import ExitStack

import pytest

from benchmarks.usage import memory_bytes
from spamd.daemon.heap import SPARE_BYTES
from tests.daemon.node import Node
from tests.support.mail import ham
from tests.support.programs import wait_until
from tests.support.spamc_client import ask, connect, parse, read_all, request

BURST = 40
MESSAGE = ham(1) + b"a line\r\n" * 2**18


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_worker_gives_back_the_memory_of_a_burst(tmp_path, hop):
    with Node(tmp_path, hop, workers=1) as node, ExitStack() as stack:
        (worker,), port = node.pids("worker"), node.ports["spamc"]
        assert ask(port, "CHECK", MESSAGE).status == 0
        before = memory_bytes(worker, "RssAnon")

        def growth():
            return memory_bytes(worker, "RssAnon") - before

        data = request("CHECK", MESSAGE)
        connections = [stack.enter_context(connect(port)) for _ in range(BURST)]
        for connection in connections:
            connection.sendall(data[:-1])
        wait_until(lambda: growth() > BURST * len(MESSAGE) * 0.8)
        for connection in connections[:-1]:  # the last stays, at the top of the heap
            connection.sendall(data[-1:])
            assert parse(read_all(connection)).status == 0
        wait_until(lambda: growth() < 2 * SPARE_BYTES)
