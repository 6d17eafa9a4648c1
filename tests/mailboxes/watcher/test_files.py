"""Which files of a mailbox are learned, and that none is changed."""

import bz2
import gzip
import os
import time

import pytest
import zstandard

from tests.support import mail

MESSAGE = mail.spam(1)


def test_l7_index_files_tmp_and_links_are_not_learned(site, tmp_path):
    junk, outside = site.ana.path / ".Junk", site.mailbox("bo@elsewhere.example")
    secret = outside.put("", MESSAGE, flags="")
    for name in ("dovecot.index", "dovecot-uidlist", "tmp/1.host", "cur/.hidden", "cur/dovecot.x"):
        (junk / name).write_bytes(MESSAGE)
        os.utime(junk / name, (1, 1))
    (junk / "cur/1.link:2,").symlink_to(secret)
    (site.ana.path / ".Junk.Linked").symlink_to(outside.path)
    (site.ana.path / ".Junk.Half").mkdir()
    (site.ana.path / ".Junk.Half/cur").symlink_to(outside.path / "cur")
    os.mkfifo(junk / "cur/2.fifo:2,")
    site.restart()
    assert site.lessons == []


def test_l7_a_file_that_is_still_open_waits_for_its_writer(site):
    with open(site.ana.path / ".Junk/cur/1.host:2,", "wb", buffering=0) as file:
        file.write(MESSAGE[:-100])
        time.sleep(0.5)
        site.settle()
        assert site.lessons == []
        file.write(MESSAGE[-100:])
    site.wait_for(MESSAGE, "spam")
    assert len(site.lessons) == 1


def test_l7_a_file_that_is_shorter_than_its_name_says_waits(site):
    path = site.ana.path / f".Junk/cur/1.host,S={len(MESSAGE)}:2,"
    path.write_bytes(MESSAGE[:-100])
    time.sleep(0.5)
    site.settle()
    path.write_bytes(MESSAGE)
    site.wait_for(MESSAGE, "spam")
    assert len(site.lessons) == 1


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, zstandard.compress])
def test_l8_compressed_mail_is_read_within_the_size_limit(stopped, compress):
    stopped.configure(limits={"message_bytes": 100_000})
    stopped.start()
    stopped.ana.put(".Junk", compress(MESSAGE), flags="")
    stopped.ana.put(".Junk", compress(mail.spam(2) + b"x" * 10**6), flags="")
    stopped.settle()
    assert stopped.label(MESSAGE) == "spam"
    assert len(stopped.lessons) == 1


def test_l8_unreadable_files_are_logged_once_and_hold_nothing_up(site, caplog):
    for number in range(3):
        site.ana.put(".Junk", b"CRYPTED\x03\x07" + bytes([number]) * 100, flags="")
    site.ana.put(".Junk", MESSAGE, flags="")
    site.settle()
    assert site.taught(MESSAGE) == ["spam move"]
    [line] = caplog.messages
    assert "encrypted" in line
    assert "spamd doctor" in line


def test_a_file_name_need_not_be_utf8(site):
    file = site.ana.put("", MESSAGE)
    file.rename(site.ana.path / os.fsdecode(b".Junk/cur/1.h\xf6st\n:2,"))
    site.ana.create(os.fsdecode(b".Gesch\xe4ft"))
    site.wait_for(MESSAGE, "spam")


def test_the_watcher_never_writes_to_a_mailbox(stopped):
    bo = stopped.mailbox("bo@example.org")
    bo.put(".Junk", MESSAGE)
    bo.put("", mail.ham(1), flags="RS")

    def snapshot():
        return {path: path.stat().st_ctime_ns for path in [bo.path, *bo.path.rglob("*")]}

    before = snapshot()
    stopped.start()
    stopped.wait_for(MESSAGE, "spam", "bo@example.org")
    stopped.stop()
    assert snapshot() == before
