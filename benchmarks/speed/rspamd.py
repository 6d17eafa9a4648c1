"""rspamd with nothing but its Bayes classifier, on a Redis of its own."""

import json
import os
import shutil
import socket
from contextlib import ExitStack

from benchmarks.speed import clients
from benchmarks.speed.corpus import on_the_wire
from benchmarks.speed.servers import cpu_cost, server
from tests.support import spamc_client
from tests.support.programs import free_port, require


class Rspamd(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._scanner, self._controller, self._redis = free_port(), free_port(), free_port()
        redis = [require("redis-server"), "--bind", "127.0.0.1", "--port", str(self._redis)]
        redis += ["--dir", folder, "--save", ""]
        rspamd = [require("rspamd"), "--no-fork", "--config", folder / "rspamd.conf"]
        rspamd += [f"--var={x}DIR={folder}" for x in ("CONF", "LOCAL_CONF", "DB", "RUN", "LOG")]
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            rspamd += ["--user", "nobody", "--group", "nogroup"]
        with ExitStack() as stack:
            # It insists on a resolver. This one is ours and never answers.
            resolver = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            resolver.bind(("127.0.0.1", 0))
            config = self._config(str(folder), resolver.getsockname()[1])
            (folder / "rspamd.conf").write_text(json.dumps(config))
            self._pids = [
                stack.enter_context(server(redis, self._redis)).pid,
                stack.enter_context(server(rspamd, self._scanner, self._controller)).pid,
            ]
            self.push(stack.pop_all())

    def learn(self, lessons):
        """As it ships, it declines the lessons that it is already sure of."""
        for path, label in lessons:
            _ask(self._controller, clients.http_post(f"/learn{label}", on_the_wire(path)))
        scans = (clients.http_post("/checkv2", on_the_wire(path)) for path, _ in lessons)
        assert any(b"BAYES_" in _ask(self._scanner, scan) for scan in scans), "it learned nothing"

    def rate(self, messages):
        """Messages scored in a CPU-second."""
        requests = clients.requests_for(clients.RspamdScan, messages)
        return len(messages) / cpu_cost(
            lambda: clients.send_all(clients.RspamdScan, self._scanner, requests), *self._pids
        )

    def _config(self, folder, resolver):
        """The shipped options and classifier, without any rule, plugin or map."""
        return {
            "options": {
                "filters": "",
                "tempdir": folder,
                "pidfile": f"{folder}/rspamd.pid",
                "hs_cache_dir": folder,
                "url_tld": "${SHAREDIR}/effective_tld_names.dat",
                "classify_headers": ["User-Agent", "X-Mailer", "Content-Type", "X-MimeOLE"],
                "allow_raw_input": True,
                "words_decay": 600,
                "task_timeout": 60,
                "disable_monitoring": True,
                "dns": {"nameserver": [f"127.0.0.1:{resolver}"]},
            },
            "logging": {"type": "file", "filename": f"{folder}/rspamd.log", "level": "error"},
            "actions": {"reject": 15},
            "worker": {
                "normal": {"bind_socket": f"127.0.0.1:{self._scanner}", "count": 1},
                "controller": {
                    "bind_socket": f"127.0.0.1:{self._controller}",
                    "secure_ip": "127.0.0.1",
                    "count": 1,
                },
            },
            "classifier": {
                "bayes": {
                    "tokenizer": {"name": "osb"},
                    "backend": "redis",
                    "servers": f"127.0.0.1:{self._redis}",
                    "timeout": 30,
                    "new_schema": True,
                    "cache": {},
                    "min_tokens": 11,
                    "min_learns": 1,
                    "learn_condition": 'return require("lua_bayes_learn").can_learn',
                    "statfile": {"BAYES_SPAM": {"spam": True}, "BAYES_HAM": {"spam": False}},
                }
            },
        }


def _ask(port, request):
    with spamc_client.connect(port) as connection:
        connection.sendall(request)
        return spamc_client.read_all(connection)
