"""Finding, running and waiting for programs."""

import os
import shutil
import socket
import subprocess
import sys
import time

import pytest
import yaml

SPAMD = (sys.executable, "-m", "spamd")


def require(program, *also_in):
    """The path of a program, or skip the test."""
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, also_in)]
    return shutil.which(program, path=os.pathsep.join(folders)) or pytest.skip(f"needs {program}")


def require_root():
    if os.geteuid() != 0:
        pytest.skip("needs root, to start a server or to act as another user")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=20, what=None):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what or condition}"
        time.sleep(0.02)
    return result


def write_config(folder, **keys):
    """Write a config with its state in `folder`, and return its path."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = {key: str(v) if isinstance(v, os.PathLike) else v for key, v in keys.items()}
    path = folder / "spamd.yaml"
    path.write_text(yaml.safe_dump({"state_dir": str(folder / "state"), **keys}))
    return path


def spamd(*arguments, config=None, stdin=b"", expect=0, **options):
    """Run a spamd command. Its `stdout` and `stderr` come back as text."""
    environment = os.environ | ({"SPAMD_CONFIG": str(config)} if config else {})
    done = subprocess.run(
        [*SPAMD, *map(str, arguments)], input=stdin, capture_output=True, env=environment, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert expect is None or done.returncode == expect, done.stderr
    return done
