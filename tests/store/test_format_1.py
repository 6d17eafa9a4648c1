"""What release 1.0.0 stored must open whole in every later one. Never make the archive again.

It holds a state folder and its backup, the made-up mail that they learned, and Ana's export. The
site takes a newsletter for ham. Ana moved three issues to Junk. Bo forgot one of two lessons.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.support.programs import spamd, write_config

ANA, BO = "ana@example.org", "bo@example.org"


@pytest.fixture(params=["as it was left", "without its tables", "from its backup"])
def run(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    config = write_config(tmp_path, maildir="mail/{domain}/{user}", limits={"delivery_days": 10**6})
    if request.param == "without its tables":
        shutil.rmtree(tmp_path / "state/tables")
    elif request.param == "from its backup":
        shutil.rmtree(tmp_path / "state")
        spamd("restore", tmp_path / "backup", config=config)
    return lambda *arguments: spamd(*arguments, config=config).stdout


def objects(lines):
    return [json.loads(line) for line in lines.splitlines()]


def test_it_gives_the_same_verdicts(run, tmp_path):
    def verdicts(*user):
        return [o["verdict"] for o in objects(run("score", "--json", *user, tmp_path / "probes"))]

    assert verdicts() == ["ham", "spam", "ham"]
    assert verdicts("--user", ANA) == ["ham", "spam", "spam"]


def test_it_holds_every_lesson_and_delivery(run, tmp_path):
    users = [(o["user"], o["spam"], o["ham"]) for o in objects(run("users", "--json"))]
    assert users == [(ANA, 3, 0), (BO, 0, 1)]
    assert objects(run("users", "export", ANA)) == objects((tmp_path / "ana.jsonl").read_text())
    [past] = objects(run("why", "--json", "--user", ANA, "0.mooring@club.example"))
    assert past["delivery"]["verdict"] == "ham"


def test_it_knows_its_mail_and_goes_on_learning(run, tmp_path):
    assert "12 already known" in run("learn", "--spam", tmp_path / "lessons/site-spam")
    assert "16 forgotten" in run("forget", tmp_path / "lessons/site-ham")
    assert "1 learned, 1 already known" in run(
        "learn", "--ham", "--user", BO, tmp_path / "lessons/bo-ham"
    )
