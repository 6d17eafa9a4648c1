from spamd.mailboxes.filed import all_messages, filed_messages
from spamd.mailboxes.files import count_hint, messages_in
from spamd.mailboxes.roles import Roles
from spamd.settings import Settings
from tests.support import mail
from tests.support.maildirs import Maildir


def test_a_mailbox_is_listed_in_order_of_arrival(tmp_path):
    maildir = Maildir(tmp_path)
    places = [("", "S"), (".Junk", None), (".Trash", "S"), (".Sent", "S"), ("", "T"), (".A.B", "")]
    files = [
        maildir.put(folder, mail.ham(n), flags, age=100 - n)
        for n, (folder, flags) in enumerate(places)
    ]
    labelled = [(files[0], "ham"), (files[1], "spam"), (files[5], "ham")]
    assert filed_messages(Settings(), tmp_path) == labelled
    names = ["INBOX", "Junk", "Trash", "Sent", "INBOX", "A/B"]
    assert list(all_messages(Settings(), tmp_path)) == list(zip(names, files, strict=True))[::-1]


def test_the_junk_and_trash_of_a_maildir_are_left_out_unless_named(tmp_path):
    maildir = Maildir(tmp_path / "ana")
    files = [str(maildir.put(f, mail.ham(1))) for f in (".Work", "", ".Junk", "Trash", ".Bad")]
    paths, left_out = (
        [str(tmp_path), str(maildir.path / ".Junk")],
        Roles({"Bad": "junk"}).is_unwanted,
    )
    assert [name for name, _ in messages_in(paths, 10_000, left_out)] == files[:3]
    assert count_hint(paths, left_out) == 3
