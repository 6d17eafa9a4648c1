"""Installs spamd as an administrator would, and runs it as a user who can change none of it."""

import json
import os
import pwd
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from spamd import __version__
from tests.daemon.node import ANA, Node, file_as_junk, make_maildir
from tests.support.corpora import PROJECT
from tests.support.mail import ham, spam, write_all
from tests.support.programs import require, require_root, wait_until

PYTHON = "/usr/bin/python3"  # the tests' own may lie where an unprivileged user cannot go
NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".*_cache", "build", "dist")

pytestmark = pytest.mark.timeout(900)


def run(*command, **options):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["CFLAGS"] = "-O0 -g0"  # only to compile sooner
    done = subprocess.run(
        command, capture_output=True, text=True, env=environment, umask=0o022, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def root():
    require_root()
    probe = "import ensurepip, sys; assert sys.version_info >= (3, 11)"
    if subprocess.run([require(PYTHON), "-c", probe], capture_output=True).returncode:
        pytest.skip("needs the system's Python 3.11 or later, with python3-venv and python3-dev")
    with tempfile.TemporaryDirectory(prefix="spamd-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def repository(root):
    """The checkout as it stands, committed, without what git ignores."""
    git = require("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"
    copy = shutil.copytree(PROJECT, root / "repository", symlinks=True, ignore=NOT_SOURCE)
    for step in ("init", "add --all", "commit --no-gpg-sign --message=test", "clean -fdx"):
        run(*git, *step.split(), cwd=copy)
    return copy


@pytest.fixture(scope="module")
def dist(root, repository):
    """`build` makes the sdist, and the wheel from the sdist."""
    run(PYTHON, "-m", "venv", root / "builder")
    run(root / "builder/bin/pip", "install", "build")
    run(root / "builder/bin/python", "-m", "build", "--outdir", root / "dist", repository, cwd=root)
    return root / "dist"


@pytest.fixture(scope="module", params=["wheel", "git"])
def venv(request, root, repository):
    if request.param == "wheel":
        (source,) = request.getfixturevalue("dist").glob("*.whl")
    else:
        source = f"git+file://{repository}"
    venv = root / f"from-{request.param}"
    run(PYTHON, "-m", "venv", venv)
    run(venv / "bin/pip", "install", source)
    run("chmod", "-R", "a-w", venv)
    return venv


def as_nobody(*options):
    nobody = pwd.getpwnam("nobody")
    identity = f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"
    return require("setpriv"), *identity, "--reset-env", *options


def test_the_sdist_holds_what_an_administrator_needs(dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    wanted = "LICENSE CHANGELOG.md config/spamd.yaml systemd/spamd-proxy.service docs/operations.md"
    assert set(wanted.split()) <= names
    assert not [name for name in names if name.endswith(".so")]


def test_the_byte_loops_are_compiled(venv):
    sources = (PROJECT / "spamd").rglob("*.py")
    loops = [path for path in sources if path.read_bytes().startswith(b"# cython:")]
    modules = [".".join(path.relative_to(PROJECT).with_suffix("").parts) for path in loops]
    script = "; ".join(f"import {module}; print({module}.__file__)" for module in modules)
    files = run(*as_nobody(), venv / "bin/python", "-c", script, cwd="/").split()
    assert files
    assert all(file.startswith(str(venv)) and file.endswith(".so") for file in files)


@pytest.mark.parametrize("owner", ["the daemon's user", "a system user"])
def test_it_does_its_main_job(root, venv, hop, owner):
    """The mailbox has Dovecot's modes. Another user's takes the capability of the drop-in."""
    home = Path(tempfile.mkdtemp(dir=root))
    shutil.chown(home, "nobody")
    maildir = make_maildir(home / "mail" / ANA)
    (maildir / "tmp/moved").touch()
    capability = "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"
    name, options = ("nobody", ()) if owner == "the daemon's user" else ("daemon", capability)
    run("chown", "-R", name, home / "mail")
    run("chmod", "-R", "go=", home / "mail")
    command = *as_nobody(*options), venv / "bin/spamd"

    def spamd(*arguments):
        return run(*command, *arguments, cwd=home)

    assert spamd("--version") == f"spamd {__version__}\n"
    assert spamd("init", "-") == (PROJECT / "config/spamd.yaml").read_text()
    with Node(home, hop, command, maildir=f"{home}/mail/{{address}}") as node:
        for label, make in (("ham", ham), ("spam", spam)):
            spamd(
                "learn",
                "--config",
                node.config,
                f"--{label}",
                write_all(home / label, map(make, range(20))),
            )
        assert [node.send(ham(100)), node.send(spam(100))] == ["ham", "spam"]
        before = node.probability(ham(101))
        file_as_junk(maildir, "moved", ham(101))
        wait_until(lambda: node.probability(ham(101)) > before, what="the move to be learned")
        probe = "--config", node.config, "spam/00001.eml"
        assert json.loads(spamd("score", "--json", *probe))["verdict"] == "spam"
        spamd("explain", "--html", "page.html", *probe)
        assert "<html" in (home / "page.html").read_text()
