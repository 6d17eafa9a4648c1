"""Starts the servers, and counts what they spend."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager

from benchmarks import usage
from benchmarks.speed import sink
from tests.support.daemon import Daemon
from tests.support.programs import free_port, is_listening, require, wait_until

QUIET_SECONDS = 0.3  # longer than the learner lets delivery records wait
QUIET_SHARE = 0.03


@contextmanager
def server(command, *ports):
    """Runs a program until the block ends. Its output is shown only if it fails to start."""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(
                lambda: process.poll() is not None or all(map(is_listening, ports)), 120, command[0]
            )
            assert process.poll() is None, os.pread(log.fileno(), 10_000, 0).decode()
            yield process
        finally:
            process.terminate()


def cpu_cost(work, *pids):
    """The CPU time that these servers spend on `work`, with what they put off until after it."""
    start = usage.cpu_seconds(*pids)
    work()
    return wait_for_quiet(*pids) - start


def wait_for_quiet(*pids):
    spent = usage.cpu_seconds(*pids)
    while True:
        time.sleep(QUIET_SECONDS)
        before, spent = spent, usage.cpu_seconds(*pids)
        if spent - before < QUIET_SHARE * QUIET_SECONDS:
            return spent


def smtp_sink(port, via):
    user = ["-u", "nobody"] if os.geteuid() == 0 else []
    return [require("smtp-sink"), *user, *["-L"] * (via == "lmtp"), f"127.0.0.1:{port}", "128"]


def even_sink(port, via):
    return [sys.executable, sink.__file__, str(port)]


class Site(ExitStack):
    """`spamd serve` on every interface, before next hops that drop the mail."""

    def __init__(self, folder, hop=smtp_sink, **keys):
        super().__init__()
        self.ports = {via: free_port() for via in ("spamc", "milter", "smtp", "lmtp")}
        keys |= {via: {"listen": f"127.0.0.1:{port}"} for via, port in self.ports.items()}
        with ExitStack() as stack:
            self.hops = {via: _start_hop(stack, hop, via) for via in ("smtp", "lmtp")}
            for via, port in self.hops.items():
                keys[via]["relay"] = f"127.0.0.1:{port}"
            self.daemon = stack.enter_context(Daemon(folder, **keys))
            self.pid = self.daemon.process.pid
            wait_for_quiet(self.pid)
            self.push(stack.pop_all())

    def cpu_cost(self, work):
        seconds = cpu_cost(work, self.pid)
        self.check()
        return seconds

    def check(self):
        """spamd passes on mail that it cannot score, and would seem fast for it."""
        log = self.daemon.log
        assert "verdict=unscored" not in log, "some mail was not scored"
        assert " died: " not in log, "a process of the daemon died"


def _start_hop(stack, hop, via):
    port = free_port()
    stack.enter_context(server(hop(port, via), port))
    return port
