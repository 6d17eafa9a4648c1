import os
import socket
import time

import pytest

from spamd.engine.lesson import Lesson
from spamd.labels import SITE, Source
from tests.mailboxes.watcher.watching import ANA
from tests.support import mail
from tests.support.maildirs import Maildir
from tests.support.programs import wait_until

MESSAGE = mail.spam(1)


def drop(site, name, data=MESSAGE):
    path = site.train_dir / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def mbox(numbers):
    separator = b"From bo@example.net Fri Jan  1 10:00:00 2027\n"
    return b"".join(separator + mail.spam(n).replace(b"\r\n", b"\n") + b"\n" for n in numbers)


def settle(site, folder="spam"):
    """Return once the files that lie in this folder have been dealt with."""
    marker = mail.message("marker", str(time.time()))
    drop(site, f"{folder}/marker{time.time()}", marker)
    wait_until(lambda: site.taught(marker) and not site.watcher.backlog)


@pytest.mark.parametrize(
    ("name", "label", "user"),
    [
        ("spam/1.eml", "spam", SITE),
        ("ham/2026/may/1", "ham", SITE),
        ("ana@example.org/spam/1.eml", "spam", ANA),
        ("Ana+shop@EXAMPLE.org/ham/1.eml", "ham", ANA),
    ],
)
def test_a_dropped_file_teaches_once_and_stays(site, name, label, user):
    path = drop(site, name)
    site.wait_for(MESSAGE, label, user)
    site.restart()
    settle(site, name.partition("am/")[0] + "am")
    assert site.taught(MESSAGE) == [f"{label} train_dir"]
    assert path.read_bytes() == MESSAGE


def test_moving_a_file_relabels_and_deleting_it_unlearns_nothing(site):
    path = drop(site, "spam/1.eml")
    for label in ("ham", "spam", "ham"):
        site.wait_for(MESSAGE, path.parent.name, SITE)
        path = path.rename(site.train_dir / label / path.name)
    site.wait_for(MESSAGE, "ham", SITE)
    path.unlink()
    settle(site, "ham")
    assert site.label(MESSAGE, SITE) == "ham"


def test_an_mbox_teaches_each_message_once_as_it_grows(site):
    path = drop(site, "spam/junk.mbox", mbox(range(450)))
    site.wait_for(mail.spam(449), "spam", SITE)
    with path.open("ab") as file:
        file.write(mbox([450]))
    site.wait_for(mail.spam(450), "spam", SITE)
    assert len(site.lessons) == 451


def test_a_forget_is_not_undone_by_the_next_scan(site):
    path = drop(site, "spam/1.eml")
    site.wait_for(MESSAGE, "spam", SITE)
    site.teach([Lesson.of(MESSAGE, None, SITE, Source.COMMAND)])
    path.touch()
    site.restart()
    settle(site)
    assert site.label(MESSAGE, SITE) is None


def test_l7_a_file_that_is_still_open_waits_for_its_writer(site):
    with open(site.train_dir / "spam/1.eml", "wb", buffering=0) as file:
        file.write(MESSAGE[:-100])
        settle(site)
        file.write(MESSAGE[-100:])
    site.wait_for(MESSAGE, "spam", SITE)
    assert len(site.lessons) == 1


def test_half_a_message_is_taken_back_when_the_rest_comes(site):
    drop(site, "spam/1.eml", MESSAGE[:-100])
    site.wait_for(MESSAGE[:-100], "spam", SITE)
    drop(site, "spam/1.eml")
    site.wait_for(MESSAGE, "spam", SITE)
    assert site.label(MESSAGE[:-100], SITE) is None


def test_a_file_name_may_be_used_again_for_other_mail(site):
    for number in (1, 2):
        drop(site, "spam/mail.eml", mail.spam(number))
        site.wait_for(mail.spam(number), "spam", SITE)
    assert site.label(mail.spam(1), SITE) == "spam"


def test_l7_what_is_not_finished_mail_is_passed_over(site, tmp_path):
    for name in ("spam/.1.eml.x7Kq", "spam/1.eml.part", "spam/tmp/1", "1.eml", "nobody/spam/1"):
        drop(site, name)
    drop(site, "spam/.stversions/1.eml")
    drop(site, "spam/picture.png", b"\x89PNG\r\n\x1a\n" + bytes(100))
    (tmp_path / "private").write_bytes(MESSAGE)
    (site.train_dir / "spam/link").symlink_to(tmp_path / "private")
    settle(site)
    assert site.lessons == []


def test_hosts_that_share_a_database_keep_their_own_state(site, monkeypatch):
    path = drop(site, "spam/1.eml")
    site.wait_for(MESSAGE, "spam", SITE)
    site.stop()
    aside = path.rename(site.folder / "aside")
    with monkeypatch.context() as patch:
        patch.setattr(socket, "gethostname", lambda: "another-host")
        site.start()
        settle(site)
        site.stop()
    aside.rename(path)
    site.start()
    settle(site)
    assert site.taught(MESSAGE) == ["spam train_dir"]


def test_the_junk_and_trash_of_a_maildir_are_not_ham(site, tmp_path):
    maildir = Maildir(tmp_path / "old")
    for number, folder in enumerate(("", ".Work", ".Junk", ".Trash")):
        maildir.put(folder, mail.ham(number), flags="S")
    maildir.path.rename(site.train_dir / "ham/old")
    settle(site, "ham")
    assert [site.label(mail.ham(n), SITE) for n in range(4)] == ["ham", "ham", None, None]


def test_a_file_may_be_dated_centuries_ahead(site):
    path = drop(site, "dated")
    os.utime(path, (10**10, 10**10))
    path.rename(site.train_dir / "spam/dated")
    site.restart()
    settle(site)
    assert site.label(MESSAGE, SITE) == "spam"
