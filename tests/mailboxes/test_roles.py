import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.mailboxes.roles import Roles, folder_name

NAMES = {
    "inbox": ["", "/INBOX", "/Maildir"],
    "junk": [
        *("/.Junk", "/.SPAM", "/.INBOX.Junk", "/.Junk E-mail", "/.Junk-E-Mail", "/.Junk.Old"),
        *("/Junk", "/INBOX/Spam", "/.[Gmail].Spam", "/Maildir/.Junk", "/.Correo no deseado"),
        *("/.Courrier ind&AOk-sirable", "/.Courrier indésirable", "/.Inde\u0301sirables"),
        *("/.&BCEEPwQwBDw-", "/.Спам", "/.&j,dg0TDhMPww6w-", "/.垃圾邮件", "/.Skräppost"),
    ],
    "trash": [
        *("/.Trash", "/.Deleted Items", "/.Deleted Messages", "/.Gel&APY-schte Elemente"),
        *("/.Papierkorb", "/.Corbeille", "/.Éléments supprimés", "/.Корзина", "/.Удаленные"),
        *(
            "/.ゴミ箱",
            "/.已删除邮件",
            "/.Trash.Work",
            "/.Trash.Junk",
            "/.INBOX.Trash",
            "/.Çöp Kutusu",
        ),
        # These may or may not hold unwanted mail.
        *("/.Old trash", "/.To delete", "/.Trash2", "/.Possible spam", "/.Quarantine"),
        *("/.MissedSpam", "/.Spamordner", "/.oldjunk", "/.DeletedItems", "/.Trashed", "/.Bulk"),
    ],
    "sent": ["/.Sent", "/.Sent Items", "/.Gesendete Objekte", "/.Отправленные", "/.Sent.2026"],
    "drafts": ["/.Drafts", "/.Entw&APw-rfe", "/.Brouillons", "/.下書き"],
    "other": [
        *("/.Work", "/.INBOX.Work", "/.Robin", "/.R&-D"),
        *("/.Lists.spamassassin", "/.Not spam", "/.NotSpam", "/.nonjunk"),
    ],
}


def role(path, **overrides):
    return Roles(overrides).purpose(folder_name(path)).role


@pytest.mark.parametrize(
    ("expected", "path"), [(r, p) for r, paths in NAMES.items() for p in paths]
)
def test_l6_a_folders_name_gives_its_role(expected, path):
    assert role(path) == expected


@pytest.mark.parametrize(
    ("key", "path"),
    [
        ("Rubbish", "/.rubbish"),
        ("Rubbish", "/.INBOX.Rubbish.Old"),
        ("INBOX.Rubbish", "/Rubbish"),
        (".Work.Bad", "/Work/Bad"),
        ("Trash/Bad", "/.Trash.Bad"),
        ("Müll", "/.M&APw-ll"),
        ("💩", "/.&2D3cqQ-"),
    ],
)
def test_the_config_overrides_a_name_however_it_is_spelled(key, path):
    assert role(path, **{key: "junk"}) == "junk"
    assert role("/.Work", **{key: "junk"}) == "other"


def test_the_config_can_take_a_role_away():
    assert role("/.Spam", Spam="other") == "other"


@given(st.text() | st.text("&-,+./AOkINBOX\udcff"))
def test_any_name_has_a_role(path):
    assert role(path) in NAMES
