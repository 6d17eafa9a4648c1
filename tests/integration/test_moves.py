"""A user moves mail under the real daemon, by `mv` and by IMAP."""

import re
import shutil
import smtplib
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import mail
from tests.support.daemon import Daemon
from tests.support.dovecot import ACCESS_GROUP, MAIL_USER, Dovecot, as_mail_user, unprivileged_spamd
from tests.support.maildirs import Maildir
from tests.support.next_hop import NextHop
from tests.support.programs import free_port, spamd, wait_until, write_config

ANA = "ana@example.org"
DEADLINE_SECONDS = 2
CLUB = "chess club tournament pairing rook bishop gambit clock membership evening venue"


def lessons(daemon):
    """Each lesson that the daemon has logged, as "outcome label"."""
    return [" ".join(pair) for pair in re.findall(r"outcome=(\w+) label=(\w+)", daemon.log)]


@contextmanager
def teaches(daemon, lesson):
    before = lessons(daemon)
    yield
    wait_until(lambda: lessons(daemon) != before, DEADLINE_SECONDS, "the lesson")
    assert lessons(daemon) == [*before, lesson]


def teach_the_site(daemon):
    for label, make in (("spam", mail.spam), ("ham", mail.ham)):
        folder = mail.write_all(daemon.folder / label, map(make, range(20)))
        daemon.run("learn", f"--{label}", folder)


@pytest.fixture
def daemon(tmp_path):
    port = free_port()
    places = {"maildir": "mail/{domain}/{user}", "train_dir": "train"}
    daemon = Daemon(tmp_path, **places, smtp={"listen": f"127.0.0.1:{port}", "deliver": "maildir"})
    daemon.ana = Maildir(tmp_path / "mail/example.org/ana", ".Junk")
    daemon.port = port
    teach_the_site(daemon)
    with daemon:
        yield daemon


@pytest.mark.parametrize("way", ["Junk", "train_dir"])
def test_a_lesson_changes_the_users_score_and_survives_a_kill(daemon, way):
    first, similar = (mail.about(CLUB, number, "club.example") for number in (1, 2))
    before = daemon.score(similar, ANA)["log_odds"]
    with smtplib.SMTP("127.0.0.1", daemon.port, "client.example.net") as client:
        client.sendmail("bo@club.example", [ANA], first)
    [file] = (daemon.ana.path / "new").iterdir()
    target = daemon.ana.path / ".Junk/new" if way == "Junk" else daemon.folder / f"train/{ANA}/spam"

    with teaches(daemon, "learned spam"):
        target.mkdir(parents=True, exist_ok=True)
        subprocess.run(["mv", file, target], check=True)
    daemon.kill()
    daemon.start()
    assert daemon.score(similar, ANA)["log_odds"] > before + 1


def test_u1_u2_only_her_own_addresses_get_a_users_score(tmp_path):
    (tmp_path / "virtual").write_text(f"sales@example.org {ANA}\n@ana.example {ANA}\n")
    hers = ["Ana+shop@EXAMPLE.org", "sales@example.org", "whoever@ana.example"]
    others = ["ana@example.net", '"../x"@example.org']
    message = mail.about(CLUB, 1, "club.example", fields=f"Delivered-To: {ANA}\n")
    port = free_port()
    with NextHop() as hop:
        smtp = {"listen": f"127.0.0.1:{port}", "relay": hop.address}
        daemon = Daemon(tmp_path, aliases="virtual", smtp=smtp)
        teach_the_site(daemon)
        club = [mail.about(CLUB, number, "club.example") for number in range(2, 12)]
        daemon.run("learn", "--ham", mail.write_all(tmp_path / "club", club))
        daemon.run("learn", "--spam", "--user", ANA, "-", stdin=message)
        tables = set((tmp_path / "state/tables").rglob("*"))
        with daemon, smtplib.SMTP("127.0.0.1", port, "client.example.net") as client:
            for address in (ANA, *hers, *others):
                client.sendmail("bo@club.example", [address], message)
            client.sendmail("bo@club.example", [f"x{n}@example.org" for n in range(1000)], message)
    scores = [relayed.data.partition(b"\r\n")[0] for relayed in hop.messages]
    assert scores == [scores[0]] * 4 + [scores[-1]] * 3
    assert scores[0] != scores[-1]
    assert [relayed.recipients for relayed in hop.messages[1:4]] == [[address] for address in hers]
    assert set((tmp_path / "state/tables").rglob("*")) == tables


def by_move(client, source, target):
    client.move_newest(source, target)


def by_copy(client, source, target):
    client.copy_newest(source, target)
    client.expunge_newest(source)


def by_append(client, source, target):
    client.append_newest(source, target)
    client.expunge_newest(source)


def correct_in_every_way(dovecot, daemon):
    with dovecot.imap(ANA) as client:
        for number, move in enumerate((by_move, by_copy, by_append)):
            dovecot.deliver(mail.spam(number, fields="X-Spam-Verdict: ham\n"), ANA)
            with teaches(daemon, "learned spam"):
                move(client, "INBOX", "Junk")
            move(client, "Junk", "Trash")
            dovecot.deliver(mail.ham(number, fields="X-Spam-Verdict: spam\n"), ANA)
            if not dovecot.imapsieve:
                # The watcher must have seen Sieve's filing, as it has long before any person.
                wait_for_watcher(dovecot, daemon, number)
            with teaches(daemon, "learned ham"):
                move(client, "Junk", "INBOX")
        with teaches(daemon, "relabelled spam"):
            by_move(client, "INBOX", "Junk")
        with teaches(daemon, "relabelled ham"):
            by_copy(client, "Junk", "Archive")
    assert lessons(daemon).count("relabelled ham") == 1  # no move to Trash was one
    assert "Error" not in dovecot.log


def wait_for_watcher(dovecot, daemon, number):
    with teaches(daemon, "learned ham"), dovecot.imap(ANA) as client:
        client.append("Archive", None, None, mail.ham(100 + number))


@pytest.mark.parametrize(
    ("store", "compression"), [("maildir", None), ("maildir", "lz4"), ("fs", "zstd")]
)
def test_l3_l8_each_imap_move_teaches_once_on_a_maildir(store, compression):
    with Dovecot(store, compression) as dovecot:
        command = (*as_mail_user(), *unprivileged_spamd())
        with Daemon(dovecot.spamd_config.parent, command, maildir=dovecot.maildir) as daemon:
            correct_in_every_way(dovecot, daemon)


def test_l8_each_imap_move_teaches_once_on_mdbox_through_the_control_socket():
    with Dovecot("mdbox", imapsieve=True) as dovecot:
        folder = dovecot.spamd_config.parent
        with Daemon(folder, control=folder / "control.sock") as daemon:
            shutil.chown(folder / "control.sock", group=ACCESS_GROUP)
            correct_in_every_way(dovecot, daemon)


def test_a_file_that_cannot_be_opened_is_logged_and_learned_once_it_can():
    with Dovecot() as dovecot:
        dovecot.deliver(mail.spam(0, fields="X-Spam-Verdict: spam\n"), ANA)
        command = (*as_mail_user(), *unprivileged_spamd())
        with Daemon(dovecot.spamd_config.parent, command, maildir=dovecot.maildir) as daemon:
            file = dovecot.folder / "mail/example.org/ana/.Junk/cur/copied-by-root"
            file.touch(0o600)
            file.write_bytes(mail.spam(1))
            wait_until(lambda: f"{file}: Permission denied" in daemon.log)
            assert "root owns it: chown" in daemon.run("doctor", expect=1).stdout
            with teaches(daemon, "learned spam"):
                shutil.chown(file, MAIL_USER)


def test_l6_imapsieve_takes_no_trash_can_for_a_rescue():
    with Dovecot("mdbox", imapsieve=True) as dovecot:
        config = write_config(dovecot.spamd_config.parent)
        dovecot.deliver(mail.spam(1), ANA)
        with dovecot.imap(ANA) as client:
            client.create("SPAM")
            client.move_newest("INBOX", "SPAM")
            for trash in ("Papierkorb", "Gel&APY-schte Elemente", "trash", "Bin"):
                client.create(f'"{trash}"')
                client.copy_newest("SPAM", trash)
        assert "Error" not in dovecot.log
        assert "1 spam and 0 ham" in spamd("doctor", config=config).stdout


def test_imapsieve_teaches_the_ledger_itself_when_the_daemon_is_down():
    with Dovecot("mdbox", imapsieve=True) as dovecot:
        config = write_config(dovecot.spamd_config.parent)
        dovecot.deliver(mail.spam(1), ANA)
        with dovecot.imap(ANA) as client:
            client.create("Junk/Old")
            for source, target in (("INBOX", "Junk"), ("Junk", "Junk/Old"), ("Junk/Old", "Sent")):
                client.move_newest(source, target)
        assert "Error" not in dovecot.log
        assert "1 spam and 0 ham" in spamd("doctor", config=config).stdout
