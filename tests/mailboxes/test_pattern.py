import pytest

from spamd.engine.users import Directory
from spamd.mailboxes.pattern import find_mailboxes
from spamd.settings import Settings


@pytest.mark.parametrize(
    ("pattern", "path", "user"),
    [
        ("{domain}/{user}", "Example.org/Ana", "ana@example.org"),
        ("{domain}/{user}/Maildir", "bücher.example/ana/Maildir", "ana@xn--bcher-kva.example"),
        ("{address}", "ana+x@example.org", "ana+x@example.org"),
        ("mail[1]/{user}@{domain}.d", "mail[1]/ana@example.org.d", "ana@example.org"),
        ("home/{user}/Maildir", "home/ana/Maildir", "ana"),
    ],
)
def test_a_pattern_finds_each_mailbox_and_its_user(tmp_path, pattern, path, user):
    (tmp_path / path).mkdir(parents=True)
    (tmp_path / "lost+found" / "#12").mkdir(parents=True)
    (tmp_path / "file").touch()
    settings = Settings(maildir=tmp_path / pattern)
    found = find_mailboxes(settings.maildir, Directory(settings))
    assert found.mailboxes == {str(tmp_path / path): user}
