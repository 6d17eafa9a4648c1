import errno
import os
import stat
from dataclasses import replace

import pytest

from spamd.engine.users import Directory
from spamd.mailboxes.delivery import deliver, has_mailbox
from spamd.settings import Settings
from tests.support.maildirs import Maildir
from tests.support.programs import require_root

PARTS = [b"X-Spam-Verdict: ham\r\n", memoryview(b"Subject: \xff\r\n\r\nFrom here\n\0.\r\n")]
ANA, BO = "ana@example.org", "bo@example.org"


@pytest.fixture
def settings(tmp_path):
    return Settings(maildir=tmp_path / "mail/{domain}/{user}")


def mailbox(settings, user, *folders):
    return Maildir(Directory(settings).mailbox(user), *folders).path


def send(settings, *addresses, junk=False):
    deliver(settings, Directory(settings), PARTS, addresses, junk)


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_each_mailbox_gets_one_private_copy_of_the_very_bytes(settings):
    mailboxes = [mailbox(settings, user) for user in (ANA, BO)]
    send(settings, ANA, "Ana+shop@EXAMPLE.org", BO)
    for path in mailboxes:
        [file] = files(path)
        assert (file.parent, file.read_bytes()) == (path / "new", b"".join(PARTS))
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        ([], ".Junk"),
        ([".Spam.Old", ".Spam"], ".Spam"),
        ([".Spam", ".Junk"], ".Junk"),
        ([".Courrier ind&AOk-sirable"], ".Courrier ind&AOk-sirable"),
        (["Sent"], "Junk"),
    ],
)
def test_spam_goes_into_the_junk_folder_that_the_user_has(settings, existing, expected):
    path = mailbox(settings, ANA, *existing)
    send(settings, ANA, junk=True)
    assert [file.parent for file in files(path)] == [path / expected / "new"]


@pytest.mark.parametrize(("inbox", "junk"), [("Maildir", "Maildir/.Junk"), ("INBOX", "Junk")])
def test_an_inbox_one_level_down_is_found(settings, inbox, junk):
    home = Directory(settings).mailbox(ANA)
    Maildir(home / inbox)
    send(settings, ANA)
    send(settings, ANA, junk=True)
    assert {file.parent for file in files(home)} == {home / inbox / "new", home / junk / "new"}


def test_the_file_is_on_the_disk_before_it_appears_and_its_name_afterwards(settings, monkeypatch):
    path = mailbox(settings, ANA)
    synced = []

    def fsync(descriptor):
        name = os.readlink(f"/proc/self/fd/{descriptor}")
        synced.append((os.path.relpath(name, path)[:3], len(files(path / "new"))))

    monkeypatch.setattr(os, "fsync", fsync)
    send(settings, ANA)
    assert synced == [("tmp", 0), ("new", 1)]


@pytest.mark.parametrize("failing_call", range(4))
def test_a_failure_at_any_step_leaves_nothing(settings, tmp_path, monkeypatch, failing_call):
    mailbox(settings, ANA), mailbox(settings, BO)
    calls = iter(range(4))

    def fsync(_):
        if next(calls) == failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        send(settings, ANA, BO)
    assert files(tmp_path) == []


def test_no_mailbox_is_made_unless_spamd_stands_alone(settings, tmp_path):
    assert not has_mailbox(settings, Directory(settings), ANA)
    with pytest.raises(FileNotFoundError):
        send(settings, ANA)
    assert not (tmp_path / "mail").exists()

    alone = replace(settings, standalone=True)
    assert has_mailbox(alone, Directory(alone), ANA)
    send(alone, ANA)
    assert (tmp_path / "mail/example.org/ana/.Junk/cur").is_dir()
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


@pytest.mark.parametrize(
    "address", ['"../x"@example.org', "a/b@example.org", "x@..", "x" * 300 + "@a"]
)
def test_u2_no_address_leads_out_of_the_store(settings, tmp_path, address):
    alone = replace(settings, standalone=True)
    assert not has_mailbox(alone, Directory(alone), address)
    with pytest.raises(FileNotFoundError):
        send(alone, address)
    assert list(tmp_path.iterdir()) == []


def test_what_root_delivers_belongs_to_the_mailboxs_owner(settings):
    require_root()
    path = mailbox(settings, ANA)
    os.chown(path, 1234, 5678)
    send(settings, ANA, junk=True)
    made = [path / ".Junk", *(path / ".Junk").rglob("*")]
    assert {(made.stat().st_uid, made.stat().st_gid) for made in made} == {(1234, 5678)}
