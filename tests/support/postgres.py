"""A real PostgreSQL on loopback."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest

from tests.support.programs import free_port, require

SETTINGS = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c shared_buffers=16MB"


class Postgres:
    """`with Postgres() as server:` gives `server.url`, the address of an empty database."""

    def __init__(self):
        pytest.importorskip("psycopg")
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._programs = Path(require("initdb", *debian)).resolve().parent
        self._port = free_port()
        self._names = (f"spamd{number}" for number in count())
        # The server refuses to run as root.
        self._owner = {"user": "nobody"} if os.geteuid() == 0 else {}

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="spamd-pg-"))
        if self._owner:
            shutil.chown(self._folder, **self._owner)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=spamd", "--encoding=UTF8")
        self.start()
        self.url = self.new_database()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"{SETTINGS} -c port={self._port}"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        """Stop as a crash would."""
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        """The URL of one more empty database."""
        name = next(self._names)
        self._run("createdb", "--host=127.0.0.1", f"--port={self._port}", "--username=spamd", name)
        return f"postgresql://spamd@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            env={"PGDATA": "data", "LC_ALL": "C", "PATH": os.defpath},
            capture_output=True,
            text=True,
            **self._owner,
        )
        assert done.returncode == 0, done.stdout + done.stderr
