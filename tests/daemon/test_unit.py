import os
import shutil
import subprocess

import pytest

from spamd.daemon.precedence import NICENESS
from spamd.settings import load_settings
from tests.support.corpora import PROJECT
from tests.support.programs import require

UNIT = PROJECT / "systemd/spamd-proxy.service"
DROP_INS = sorted((PROJECT / "systemd/drop-ins").iterdir())


@pytest.fixture(params=[None, *DROP_INS], ids=lambda path: path.stem if path else "alone")
def installed(request, tmp_path):
    if request.param:
        (tmp_path / f"{UNIT.name}.d").mkdir()
        shutil.copy(request.param, tmp_path / f"{UNIT.name}.d")
    return shutil.copy(UNIT, tmp_path)


def analyze(*arguments):
    environment = os.environ | {"SYSTEMD_PAGER": ""}
    command = [require("systemd-analyze"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_systemd_finds_no_fault(installed):
    done = analyze("verify", installed)
    assert done.returncode == 0
    assert UNIT.name not in done.stderr


def test_the_exposure_is_at_most_two(installed):
    done = analyze("security", "--offline=true", "--threshold=20", installed)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Overall exposure level" in done.stdout


def test_the_unit_lets_the_learner_come_back_from_giving_way():
    assert f"LimitNICE=+{NICENESS}\n" in UNIT.read_text()


def test_the_shipped_config_writes_only_where_the_unit_lets_it():
    settings, unit = load_settings(PROJECT / "config/spamd.yaml"), UNIT.read_text()
    assert f"StateDirectory={settings.state_dir.relative_to('/var/lib')}\n" in unit
    assert f"RuntimeDirectory={settings.control.parent.relative_to('/run')}\n" in unit
    assert settings.train_dir.is_relative_to(settings.state_dir)
