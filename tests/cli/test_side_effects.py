"""A slip on the command line costs no mail, no older report and no state."""

import pytest

from tests.support.mail import message
from tests.support.programs import spamd, write_config
from tests.support.taught import ANA, taught_site

MAIL = message("lunch", "Noon?")
WRITERS = [
    ("explain", "mail.eml", "--html"),
    ("eval", "index", "--report"),
    ("eval", "index", "--scores"),
    ("backup",),
]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return taught_site(tmp_path_factory.mktemp("site"))


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
@pytest.mark.parametrize(
    ("target", "complaint"),
    [("mail.eml", "holds mail"), ("-", "not a file"), ("none/file", "no folder none")],
)
def test_a_wrong_output_file_is_refused(config, tmp_path, command, target, complaint):
    (tmp_path / "mail.eml").write_bytes(MAIL)
    (tmp_path / "index").write_text("ham mail.eml\n")
    assert complaint in spamd(*command, target, config=config, cwd=tmp_path, expect=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index", "mail.eml"]
    assert (tmp_path / "mail.eml").read_bytes() == MAIL


def test_a_replay_that_fails_leaves_the_last_report(tmp_path):
    (tmp_path / "index").write_text("ham missing.eml\n")
    (tmp_path / "report.html").write_text("the last report")
    spamd("eval", tmp_path, "--report", tmp_path / "report.html", expect=1)
    assert (tmp_path / "report.html").read_text() == "the last report"


@pytest.mark.parametrize("name", ["ledger.db", "ledger.db-wal"])
def test_a_backup_never_replaces_the_ledger(config, name):
    done = spamd("backup", config.parent / "state" / name, config=config, expect=1)
    assert "is the ledger itself" in done.stderr


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["status"], 0),
        (["tokens"], 0),
        (["why", "--user", ANA, "1@example.net"], 0),
        (["rebuild"], 1),
    ],
)
def test_only_a_lesson_makes_a_state_folder(tmp_path, command, status):
    for part in ("cur", "new", "tmp"):
        (tmp_path / ANA / part).mkdir(parents=True)
    (tmp_path / ANA / "cur/1:2,S").write_text("Message-ID: <1@example.net>\n\nNoon?\n")
    spamd(*command, config=write_config(tmp_path, maildir=tmp_path / "{address}"), expect=status)
    assert not (tmp_path / "state").exists()
