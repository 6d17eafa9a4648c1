"""Runs `spamd serve` as users do."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.support.programs import SPAMD, spamd, wait_until, write_config


class Daemon:
    """`with Daemon(tmp_path, smtp={...}) as daemon:` takes the keys of the config."""

    def __init__(self, folder, command=SPAMD, own_session=False, **keys):
        self.folder = folder
        self.command = command
        self._group = {"start_new_session": True} if own_session else {"process_group": 0}
        self.config = write_config(folder, **keys)
        self.log_path = folder / "spamd.log"
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def start(self, **options):
        with self.log_path.open("ab") as log:
            before = self.log.count("ready for mail")
            self.process = subprocess.Popen(
                [*self.command, "serve", "--config", self.config],
                stdout=log,
                stderr=log,
                **self._group,
                **options,
            )
        wait_until(
            lambda: self.log.count("ready for mail") > before or self.process.poll() is not None,
            seconds=60,
            what="the daemon",
        )
        assert self.process.poll() is None, self.log

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def reload(self, **keys):
        """Replace the config's keys, and wait until the daemon has taken or refused them."""
        write_config(self.folder, **keys)
        self.hang_up()

    def hang_up(self):
        def answers():
            return self.log.count("reloaded") + self.log.count("keeping the old config")

        before = answers()
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: answers() > before, seconds=60, what="the reload")

    def pids(self, role):
        """The living processes of the role "worker" or "learner"."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                pid, name, state, _, group = stat.read_text().split()[:5]
                if (name, group) == (f"(spamd-{role})", str(self.process.pid)) and state != "Z":
                    found.append(int(pid))
        return sorted(found)

    def run(self, *arguments, **options):
        return spamd(*arguments, config=self.config, **options)

    def score(self, message, user=None):
        """What `spamd score --json` says of these bytes."""
        who = ["--user", user] if user else []
        return json.loads(self.run("score", "--json", *who, "-", stdin=message).stdout)
