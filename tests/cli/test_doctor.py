import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from spamd.cli.checks.account import Account
from spamd.cli.checks.mailboxes import check_mailboxes
from spamd.engine.users import Directory
from spamd.mailboxes.watcher import notifier
from spamd.settings import Settings
from tests.support import mail
from tests.support.daemon import Daemon
from tests.support.dovecot import Dovecot
from tests.support.maildirs import Maildir
from tests.support.next_hop import NextHop
from tests.support.programs import free_port, require_root, spamd, write_config

MAILDIR = "mail/{domain}/{user}"


def doctor(folder, *arguments, expect=1, **keys):
    report = spamd("doctor", *arguments, config=write_config(folder, **keys), expect=expect).stdout
    lines = report.splitlines()
    problems = [n for n, line in enumerate(lines) if line.startswith("  PROBLEM")]
    assert all(lines[n + 1].strip().startswith("fix: ") for n in problems)
    return report


def smtp(relay):
    return {"listen": f"127.0.0.1:{free_port()}", "relay": relay}


def test_a_sound_site_shows_its_roles_and_its_last_lesson(tmp_path):
    Maildir(tmp_path / "mail/example.org/ana", ".Spam", ".Gel&APY-scht", ".Work\x1b[2J")
    with NextHop() as hop, Daemon(tmp_path, maildir=MAILDIR, smtp=smtp(hop.address)) as daemon:
        daemon.run("learn", "--spam", "--user", "ana@example.org", "-", stdin=mail.spam(1))
        report = daemon.run("doctor").stdout
    for text in ("junk   Spam", "trash  Gelöscht", r"other  Work\x1b[2J", "inbox  INBOX"):
        assert text in report
    assert f"the next hop {hop.address} answers" in report
    assert "last lesson: spam for ana@example.org" in report
    assert report.endswith("All is well.\n")


@pytest.mark.usefixtures("no_config")
def test_before_the_first_start_all_is_well_and_nothing_is_created(tmp_path):
    assert "stands alone" in spamd("doctor").stdout
    assert list(tmp_path.iterdir()) == []


def test_a_config_with_no_mail_listener_gets_a_note(tmp_path):
    assert "no mail listener is set" in doctor(tmp_path, expect=0)
    milter = {"listen": f"127.0.0.1:{free_port()}"}
    assert "no mail listener" not in doctor(tmp_path, expect=0, milter=milter)


def test_every_problem_is_reported_in_one_run(tmp_path):
    (tmp_path / "virtual").write_text("lonely@example.org\n")
    (tmp_path / "train/junk").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        report = doctor(
            tmp_path,
            aliases="virtual",
            maildir=MAILDIR,
            train_dir="train",
            smtp=smtp(f"127.0.0.1:{free_port()}"),
            spamc={"listen": f"127.0.0.1:{taken.getsockname()[1]}"},
        )
    for cause in ("line 1", "Connection refused", "in use", "mail, which is missing", "train/junk"):
        assert cause in report
    assert report.endswith("Found 5 problems.\n")


@pytest.mark.parametrize(
    ("file", "complaint"), [("ledger.db", "is damaged"), ("tables/site", "spamd rebuild")]
)
def test_a_damaged_store_is_a_problem(tmp_path, file, complaint):
    spamd("learn", "--spam", "-", stdin=mail.spam(1), config=write_config(tmp_path))
    (tmp_path / "state" / file).write_bytes(b"damaged " * 1000)
    assert complaint in doctor(tmp_path)


def test_l8_encrypted_mail_is_named(tmp_path):
    file = Maildir(tmp_path / "mail/example.org/ana").put(".Junk", b"CRYPTED\x03\x07" + bytes(99))
    report = doctor(tmp_path, maildir=MAILDIR)
    assert f"encrypted mail cannot be read: {file}" in report
    assert "IMAPSieve" in report


def test_l8_mdbox_is_named(tmp_path):
    with Dovecot("mdbox") as dovecot:
        dovecot.deliver(mail.ham(1))
        assert "mdbox and sdbox cannot be read" in doctor(tmp_path, maildir=dovecot.maildir)


def test_root_is_told_what_the_daemons_user_cannot_read():
    require_root()
    with tempfile.TemporaryDirectory() as name:  # pytest's folder is closed to other users
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "state").mkdir(0o700)
        shutil.chown(folder / "state", "nobody")
        mailbox = Maildir(folder / "mail/example.org/ana", ".Junk").path
        mailbox.chmod(0o700)
        assert f"nobody has no permission to read {mailbox}" in doctor(folder, maildir=MAILDIR)
        shutil.chown(mailbox, "nobody")
        doctor(folder, maildir=MAILDIR, expect=0)


def test_root_is_told_of_a_map_that_only_root_can_read():
    require_root()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "state").mkdir(0o700)
        shutil.chown(folder / "state", "nobody")
        (folder / "virtual").touch(0o600)
        assert f"nobody cannot read {folder}/virtual" in doctor(folder, aliases="virtual")
        (folder / "virtual").chmod(0o644)
        doctor(folder, aliases="virtual", expect=0)


def test_a_large_site_gets_a_short_report(tmp_path):
    for number in range(200):
        Maildir(tmp_path / f"mail/example.org/user{number}", ".Junk", f".Project {number}")
    report = doctor(tmp_path, maildir=MAILDIR, expect=0)
    assert "junk   Junk  (200)" in report
    assert len(report.splitlines()) < 40
    report = doctor(tmp_path, "--user", "user199@example.org", maildir=MAILDIR, expect=0)
    assert "other  Project 199" in report


def test_too_few_watches_come_with_the_sysctl_to_raise(tmp_path, monkeypatch):
    Maildir(tmp_path / "mail/example.org/ana", ".Junk")
    (tmp_path / "limit").write_text("4\n")
    monkeypatch.setattr(notifier, "LIMIT_FILE", tmp_path / "limit")
    settings = Settings(maildir=tmp_path / MAILDIR)
    *_, last = check_mailboxes(settings, Directory(settings), Account(str(os.getuid())), None)
    assert (last.mark, last.fix.partition("=")[0]) == (
        "PROBLEM",
        "sysctl fs.inotify.max_user_watches",
    )


def test_links_in_train_dir_are_named(tmp_path):
    mail.write_all(tmp_path / "shared", [mail.spam(1)])
    (tmp_path / "train").mkdir()
    (tmp_path / "train/spam").symlink_to(tmp_path / "shared")
    report = doctor(tmp_path, train_dir="train")
    assert "holds 0 files" in report
    assert f"links are not followed: {tmp_path}/train/spam" in report
