"""The first start, and every way of missing what happened."""

import time
from collections import Counter

import pytest
from watchdog.observers.inotify_c import InotifyFD

from spamd.engine.lesson import Lesson
from spamd.labels import Label, Source
from spamd.mailboxes.watcher import notifier
from spamd.mailboxes.watcher.outbox import BATCH_LESSONS
from spamd.mailboxes.watcher.place import VISIT_FILES
from spamd.mailboxes.watcher.sweep import Sweep
from spamd.message.digest import digest
from tests.mailboxes.watcher.watching import ANA
from tests.support import mail
from tests.support.maildirs import DAY, Maildir
from tests.support.programs import wait_until

MESSAGE = mail.spam(1)
CALLED_SPAM = mail.ham(1, fields="X-Spam-Verdict: spam\n")


def start_later(site):
    time.sleep(0.02)  # a file's ctime must tell it from those that come after the start
    site.start()


def test_the_first_start_learns_what_is_filed(stopped):
    expected = {
        (".Junk", None, 1, mail.spam(1)): ["spam filed"],
        (".Junk", "S", 1, CALLED_SPAM): [],
        ("", "S", 9 * DAY, mail.ham(2)): ["ham filed"],
        ("", "S", 1, mail.ham(3)): [],
        ("", None, 9 * DAY, mail.ham(4)): [],
        ("", "RST", 9 * DAY, mail.ham(5)): [],
        (".Archive.2026", "", 1, mail.ham(6)): ["ham filed"],
        (".Trash", "S", 9 * DAY, mail.ham(7)): [],
        (".Sent", "S", 9 * DAY, mail.ham(8)): [],
    }
    for folder, flags, age, message in expected:
        stopped.ana.put(folder, message, flags, age)
    start_later(stopped)
    stopped.restart()
    assert {case: stopped.taught(case[-1]) for case in expected} == expected


def test_the_first_start_takes_the_newest_with_the_labels_in_turn(stopped):
    stopped.configure(limits={"user_lessons": 20})
    old_junk = [stopped.ana.put(".Junk", mail.spam(n), "S", age=n + 1) for n in range(30)]
    for n in range(30):
        stopped.ana.put(".Archive", mail.ham(n), "S", age=n + 1)
    start_later(stopped)
    newest = [digest(make(n)) for n in range(10) for make in (mail.ham, mail.spam)]
    assert [lesson.digest for lesson in stopped.lessons] == newest

    old_junk[-1].unlink()
    stopped.ana.put("", mail.spam(29))
    stopped.wait_for(mail.spam(29), "ham")


def test_a_live_move_does_not_wait_for_the_first_start(stopped):
    for user in range(30):
        mailbox = stopped.mailbox(f"user{user}@example.org")
        for n in range(60):
            mailbox.put(".Junk", mail.spam(n), "S")
    file = stopped.ana.put("", CALLED_SPAM)
    stopped.start(settle=False)
    stopped.ana.move(file, ".Junk", flags="")
    stopped.ana.put(".Junk", mail.spam(100), flags="")
    wait_until(lambda: len(stopped.lessons) > 1800, seconds=120)
    order = [lesson.digest for lesson in stopped.lessons]
    assert order.index(digest(mail.spam(100))) < 1200


def test_l9_ten_thousand_moved_at_once_are_each_learned_once(site):
    files = [site.ana.put("", mail.message(f"Offer {n}", "Buy", number=n)) for n in range(10_000)]
    for file in files:
        site.ana.move(file, ".Junk")
    site.settle(seconds=240)
    counts = Counter((lesson.digest, lesson.label) for lesson in site.lessons)
    assert (len(counts), max(counts.values())) == (10_000, 1)
    assert max(map(len, site.batches)) <= BATCH_LESSONS + VISIT_FILES


def test_l9_moves_made_while_stopped_are_learned(site):
    junked, rescued = site.ana.put("", MESSAGE), site.ana.put(".Junk", CALLED_SPAM)
    site.settle()
    site.stop()
    site.ana.move(junked, ".Junk.New")
    rescued.unlink()
    site.ana.put("", CALLED_SPAM)
    start_later(site)
    assert (site.taught(MESSAGE), site.taught(CALLED_SPAM)) == (["spam move"], ["ham move"])


def test_a_command_given_after_an_unseen_move_stands(site):
    file = site.ana.put("", MESSAGE)
    site.settle()
    site.stop()
    site.ana.move(file, ".Junk")
    site.teach([Lesson.of(MESSAGE, Label.HAM, ANA, Source.COMMAND)])
    start_later(site)
    assert site.label(MESSAGE) == "ham"


@pytest.mark.parametrize("fault", ["events are lost", "watches run out"])
def test_l9_the_sweep_finds_what_no_event_told(stopped, monkeypatch, tmp_path, caplog, fault):
    if fault == "events are lost":
        monkeypatch.setattr(InotifyFD, "handle_event", lambda *_: None)
    else:
        (limit := tmp_path / "max_user_watches").write_text("0\n")
        monkeypatch.setattr(notifier, "LIMIT_FILE", limit)
    stopped.start()
    file = stopped.ana.put(".Junk", CALLED_SPAM)
    stopped.settle()
    stopped.ana.move(file, "")
    stopped.mailbox("bo@new.example").put(".Junk", MESSAGE)
    stopped.wait_for(CALLED_SPAM, "ham")
    stopped.wait_for(MESSAGE, "spam", "bo@new.example")
    assert ("noticed late" in caplog.text) == (fault == "watches run out")


def test_scarce_watches_go_to_every_mailboxs_junk(stopped, monkeypatch, tmp_path):
    mailboxes = [stopped.mailbox(f"user{n}@example.org") for n in range(5)]
    files = [mailbox.put(".Junk", CALLED_SPAM) for mailbox in mailboxes]
    for mailbox in mailboxes:
        for n in range(20):
            mailbox.create(f".Project {n}")
    (limit := tmp_path / "max_user_watches").write_text("60\n")
    monkeypatch.setattr(notifier, "LIMIT_FILE", limit)
    monkeypatch.setattr(Sweep, "step", lambda sweep: setattr(sweep, "due", float("inf")))
    stopped.start(settle=False)
    for n, mailbox in enumerate(mailboxes):
        mailbox.put(".Junk", MESSAGE)
        stopped.wait_for(MESSAGE, "spam", f"user{n}@example.org")
        mailbox.move(files[n], ".Project 19")
        stopped.wait_for(CALLED_SPAM, "ham", f"user{n}@example.org")


def test_l9_an_unmounted_store_unlearns_and_forgets_nothing(site, tmp_path):
    site.ana.put(".Junk", MESSAGE, flags="")
    file = site.ana.put(".Junk", CALLED_SPAM)
    site.settle()
    (tmp_path / "mail").rename(tmp_path / "away")
    (tmp_path / "mail").mkdir()
    time.sleep(1)
    (tmp_path / "away").rename(tmp_path / "mail")
    site.ana.move(file, "")
    site.settle()
    assert (site.taught(MESSAGE), site.taught(CALLED_SPAM)) == (["spam move"], ["ham move"])


def test_lessons_wait_for_a_store_that_is_down(site):
    site.down = True
    site.ana.put(".Junk", MESSAGE, flags="")
    wait_until(lambda: site.refusals)
    assert site.watcher.backlog == 1
    site.down = False
    site.wait_for(MESSAGE, "spam")


def test_a_lesson_that_was_never_acknowledged_is_found_again(site):
    site.down = True
    site.ana.put(".Junk", MESSAGE, flags="")
    wait_until(lambda: site.refusals)
    site.stop()
    site.down = False
    site.start()
    assert site.taught(MESSAGE) == ["spam move"]


def test_a_role_given_in_the_config_applies_to_the_mail_already_there(site):
    site.ana.put(".Horrid", MESSAGE, flags="S")
    site.wait_for(MESSAGE, "ham")
    site.stop()
    site.configure(folders={"Horrid": "junk"})
    start_later(site)
    assert site.label(MESSAGE) == "spam"


def test_damaged_folder_state_counts_as_none(site):
    site.ana.put(".Junk", MESSAGE, flags="")
    site.settle()
    site.stop()
    site.trainer.database.execute("UPDATE folders SET state = ?", (b"\x01 damaged" * 9,))
    start_later(site)
    assert site.taught(MESSAGE) == ["spam move", "spam filed"]


def test_an_erased_user_stays_erased_when_the_store_is_moved(site, tmp_path):
    site.ana.put(".Junk", MESSAGE, flags="S")
    site.ana.put("", mail.ham(1), flags="RS")
    site.settle()
    site.stop()
    site.trainer.erase(ANA)
    later = mail.spam(2)
    site.ana.put(".Junk", later, flags="S", age=-1)
    (tmp_path / "mail").rename(tmp_path / "srv")
    site.configure(maildir="srv/{domain}/{user}")
    site.ana = Maildir(tmp_path / "srv/example.org/ana")
    start_later(site)
    assert [site.label(message) for message in (MESSAGE, mail.ham(1), later)] == [
        None,
        None,
        "spam",
    ]


def test_a_restore_that_deals_the_inodes_out_anew_moves_nothing(site):
    junk, work = site.ana.put(".Junk", CALLED_SPAM, ""), site.ana.put(".Work", MESSAGE, "")
    site.settle()
    site.stop()
    for old, new in ((".Junk", "aside"), (".Work", ".Junk"), ("aside", ".Work")):
        (site.ana.path / old).rename(site.ana.path / new)
    (work.parent / junk.name).rename(junk)
    (junk.parent / work.name).rename(work)
    start_later(site)
    assert site.lessons == []


def test_system_users_learn_under_their_login_name(site, tmp_path):
    site.stop()
    site.configure(maildir="home/{user}/Maildir")
    site.start(settle=False)
    Maildir(tmp_path / "home/ana/Maildir").put(".Junk", MESSAGE)
    site.wait_for(MESSAGE, "spam", "ana")


def test_the_folders_table_holds_no_text(site):
    site.ana.put(".Junk", MESSAGE)
    site.settle()
    site.stop()
    rows = b"".join(b"".join(row) for row in site.trainer.database.execute("SELECT * FROM folders"))
    assert rows
    assert not any(word in rows for word in (b"example", b"Junk", b"host"))
