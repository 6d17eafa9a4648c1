"""What moves teach while the watcher runs."""

import time

import pytest

from spamd.engine.lesson import Lesson
from spamd.labels import Label, Source
from tests.mailboxes.watcher.watching import ANA
from tests.support import mail
from tests.support.maildirs import DAY
from tests.support.programs import wait_until

MESSAGE = mail.spam(1).replace(b"\r\n", b"\n")
CALLED_SPAM = b"X-Spam-Probability: 0.9973\nX-Spam-Verdict: spam\n" + MESSAGE


def seen_in(site, folder, message=MESSAGE, flags=None):
    file = site.ana.put(folder, message, flags)
    site.settle()
    return file


def taught(site, message=MESSAGE):
    site.settle()
    return site.taught(message)


@pytest.mark.parametrize("rescue", ["", ".Archive", ".Work.Clients"])
def test_l1_into_junk_is_spam_and_out_of_it_is_ham(site, rescue):
    file = site.ana.move(seen_in(site, ""), ".Junk")
    site.wait_for(MESSAGE, "spam")
    site.ana.move(file, rescue)
    assert taught(site) == ["spam move", "ham move"]
    assert site.label(MESSAGE) == "ham"


def test_l2_trash_expunge_and_subfolders_of_junk_change_nothing(site):
    file = site.ana.move(seen_in(site, ""), ".Junk")
    for folder in (".Junk.Old", ".Junk", ".Trash", ".Junk", ".Deleted Items"):
        site.settle()
        file = site.ana.move(file, folder)
    file.unlink()
    assert taught(site) == ["spam move"]


def test_a_rescue_may_go_by_way_of_trash(site):
    file = site.ana.move(seen_in(site, ".Junk", CALLED_SPAM), ".Trash")
    site.restart()
    site.ana.move(file, "")
    assert taught(site) == ["ham move"]


def by_link(site, file, folder):
    copy = site.ana.link(file, folder)
    file.unlink()
    return copy


def by_copy_and_late_expunge(site, file, folder):
    copy = site.ana.put(folder, file.read_bytes(), flags="S")
    site.settle()
    file = site.ana.flag(file, "ST")
    site.restart()
    file.unlink()
    return copy


def by_append_after_expunge(site, file, folder):
    message = file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    file.unlink()
    site.settle()
    return site.ana.put(folder, message)


@pytest.mark.parametrize("move", [by_link, by_copy_and_late_expunge, by_append_after_expunge])
def test_l3_every_way_of_moving_teaches_once(site, move):
    file = move(site, seen_in(site, ".Junk", CALLED_SPAM), "")
    assert taught(site) == ["ham move"]
    move(site, file, ".Junk")
    assert taught(site) == ["ham move", "spam move"]


def test_l3_nothing_flaps_while_both_copies_exist(site):
    original = seen_in(site, "")
    copy = site.ana.link(original, ".Junk")
    site.settle()
    site.ana.flag(original, "RS")
    site.ana.flag(copy, "S")
    site.restart()
    assert [lesson for lesson in taught(site) if "move" in lesson] == ["spam move"]
    assert site.label(MESSAGE) == "spam"


def test_a_move_back_onto_the_name_of_a_copy_just_expunged_is_a_rescue(site):
    original = seen_in(site, "", flags="")
    copy = site.ana.link(original, ".Junk")
    site.settle()
    original.unlink()
    site.ana.move(copy, "")
    assert taught(site) == ["spam move", "ham move"]


def test_l4_flags_restarts_and_rescans_teach_nothing_again(site):
    file = site.ana.move(seen_in(site, ""), ".Junk", flags=None)
    for flags in ("", "S", "FS"):
        site.restart()
        file = site.ana.flag(file, flags)
    assert taught(site) == ["spam move"]


def test_l4_two_bodies_with_one_message_id_are_two_lessons(site):
    twins = [mail.message("Offer", body, number=7) for body in ("cheap pills", "casino bonus")]
    for twin in twins:
        site.ana.put(".Junk", twin, flags="")
    assert [taught(site, twin) for twin in twins] == [["spam move"]] * 2


def test_l5_our_own_verdicts_and_unread_mail_teach_nothing(site):
    recorded = mail.spam(2)
    site.record_delivery(recorded, "spam")
    site.ana.put(".Junk", recorded)
    site.ana.flag(seen_in(site, ".Junk", CALLED_SPAM), "S")
    site.ana.put("", mail.ham(1), age=30 * DAY)
    site.ana.put("", mail.ham(2), flags="S")
    site.ana.put(".Lists", mail.ham(3))
    site.restart()
    assert site.lessons == []


def test_the_delivery_record_outranks_a_verdict_in_the_file(site):
    site.record_delivery(CALLED_SPAM, "ham")
    site.ana.put(".Junk", CALLED_SPAM, flags="")
    assert taught(site) == ["spam move"]


def test_long_mail_finds_its_own_delivery_record_and_not_that_of_a_copy_with_a_footer(site):
    direct = MESSAGE + b"a line\n" * 20_000
    listed = direct + b"sent through a list\n"
    site.record_delivery(direct, "spam")
    site.record_delivery(listed, "ham")
    for message in (direct, listed):
        site.ana.put(".Junk", message, flags="")
    site.settle()
    assert (site.taught(direct), site.taught(listed)) == ([], ["spam move"])


def test_mail_that_we_called_spam_is_no_rescue_for_lying_in_the_inbox(site):
    site.ana.put("", CALLED_SPAM, flags="S", age=30 * DAY)
    assert taught(site) == []


@pytest.mark.parametrize(("folder", "flags"), [("", "RS"), ("", "F"), (".Work", "")])
def test_l5_mail_that_is_answered_flagged_or_put_away_is_ham(site, folder, flags):
    site.ana.move(seen_in(site, ""), folder, flags)
    assert taught(site) == ["ham kept"]


def test_l5_read_mail_becomes_ham_once_it_has_been_kept(stopped):
    stopped.configure(keep_days=2 / DAY)
    stopped.start()
    file = stopped.ana.put("", MESSAGE, age=DAY)
    stopped.settle()
    read_at = time.time()
    stopped.ana.flag(file, "S")
    stopped.wait_for(MESSAGE, "ham")
    assert time.time() - read_at > 1


def test_a_move_straight_after_delivery_is_still_a_move(site):
    site.ana.move(site.ana.put("", CALLED_SPAM, age=0), ".Junk", flags=None)
    site.wait_for(MESSAGE, "spam")
    rescued = mail.ham(1, fields="X-Spam-Verdict: spam\n")
    site.ana.move(site.ana.put(".Junk", rescued, age=0), "")
    site.wait_for(rescued, "ham")
    assert [lesson.source for lesson in site.lessons] == ["move", "move"]


def test_another_filters_junk_is_spam_but_overrules_nobody(site):
    site.teach([Lesson.of(mail.ham(1), Label.HAM, ANA, Source.COMMAND)])
    site.ana.put(".Junk", MESSAGE)
    site.ana.put(".Junk", mail.ham(1))
    assert taught(site) == ["spam filed"]
    assert site.label(mail.ham(1)) == "ham"


@pytest.mark.parametrize(
    ("verdict", "wrong", "right"), [("ham", "", ".Junk"), ("spam", ".Junk", "")]
)
def test_the_same_mail_sent_again_does_not_undo_a_correction(site, verdict, wrong, right):
    site.record_delivery(MESSAGE, verdict)
    site.ana.move(seen_in(site, wrong), right)
    [correction] = taught(site)
    site.record_delivery(MESSAGE, verdict)
    site.ana.put(wrong, MESSAGE)
    assert taught(site) == [correction]


@pytest.mark.parametrize(("first", "second"), [("", ".Junk"), (".Junk", "")])
def test_mail_sent_again_is_no_move_even_with_no_delivery_record(site, first, second):
    for number, folder in enumerate((first, second)):
        received = f"Received: by store\n\twith LMTP id {number}\n".encode()
        seen_in(site, folder, received + (CALLED_SPAM if folder else MESSAGE))
    assert taught(site) == []


def test_mail_that_a_mail_program_marks_as_junk_is_not_ham(site):
    (site.ana.path / "dovecot-keywords").write_text("0 NonJunk\n1 $Junk\n")
    marked = site.ana.put("", MESSAGE, flags="FSb", age=30 * DAY)
    site.ana.put("", mail.ham(1), flags="Sa", age=30 * DAY)
    assert (taught(site), taught(site, mail.ham(1))) == ([], ["ham kept"])
    site.ana.flag(marked, "FSa")
    assert taught(site) == ["ham kept"]


def test_l6_own_mail_is_never_spam(site):
    site.ana.move(seen_in(site, ".Sent", flags="S"), ".Junk")
    assert taught(site) == []


@pytest.mark.parametrize(
    "junk", [".INBOX.Spam", ".&BCEEPwQwBDw-", ".迷惑メール", "Work/Junk E-mail"]
)
def test_l6_junk_folders_of_any_name_and_layout_are_watched(site, junk):
    site.ana.move(seen_in(site, ""), junk)
    assert taught(site) == ["spam move"]


def test_renaming_junk_rescues_nothing(site):
    seen_in(site, ".Junk", CALLED_SPAM, flags="S")
    (site.ana.path / ".Junk").rename(site.ana.path / ".Old")
    site.ana.create(".Junk")
    site.restart()
    assert taught(site) == []


def test_l10_stored_fields_do_not_make_another_message(site):
    site.record_delivery(mail.spam(1), "spam")
    local = b"Return-Path: <a@b.example>\nDelivered-To: bo@example.org\nReceived: by store\n"
    file = seen_in(site, ".Junk", local + MESSAGE)
    assert site.lessons == []
    site.ana.move(file, "")
    site.wait_for(mail.spam(1), "ham")
    assert [lesson.user for lesson in site.lessons] == [ANA]  # whatever Delivered-To claims


def test_a_forget_or_an_erase_is_not_undone_by_the_next_scan(site):
    unread = seen_in(site, "", mail.ham(1))
    file = site.ana.move(seen_in(site, ""), ".Junk")
    site.wait_for(MESSAGE, "spam")
    site.teach([Lesson.of(MESSAGE, None, ANA, Source.COMMAND)])
    site.ana.flag(file, "S")
    site.restart()
    assert site.label(MESSAGE) is None
    site.stop()
    site.trainer.erase(ANA)
    site.ana.flag(unread, "RS")
    site.start()
    wait_until(lambda: site.taught(mail.ham(1)))
    assert site.label(mail.ham(1)) is None
