import pytest

from spamd.labels import Verdict
from spamd.mailboxes.watcher.rules import Sighting, lesson_of

SPAM, HAM = Verdict.SPAM, Verdict.HAM


@pytest.mark.parametrize(
    ("sighting", "lesson"),
    [
        (Sighting("junk", origin="inbox"), "spam move"),
        (Sighting("junk", origin="other"), "spam move"),
        (Sighting("junk", origin="inbox", verdict=SPAM), "spam move"),
        (Sighting("inbox", origin="junk", verdict=SPAM), "ham move"),
        (Sighting("other", origin="junk"), "ham move"),
        # Throwing spam away does not pardon it, and one's own mail is never spam.
        (Sighting("trash", origin="junk"), None),
        (Sighting("trash", flags="RSF"), None),
        (Sighting("junk", origin="junk"), None),
        (Sighting("sent", origin="junk"), None),
        (Sighting("drafts", origin="junk"), None),
        (Sighting("junk", origin="sent"), None),
        (Sighting("other", origin="sent", archive=True), None),
        # First seen in Junk.
        (Sighting("junk", verdict=SPAM), None),
        (Sighting("junk", verdict=SPAM, filed=True), None),
        (Sighting("junk", verdict=HAM), "spam move"),
        (Sighting("junk", verdict=HAM, untouched=True), "spam filed"),
        (Sighting("junk", filed=True), "spam filed"),
        # Never in Junk.
        (Sighting("inbox"), None),
        (Sighting("inbox", flags="S"), None),
        (Sighting("inbox", flags="S", kept=True), "ham kept"),
        (Sighting("inbox", flags="S", kept=True, filed=True), "ham filed"),
        (Sighting("inbox", flags="S", kept=True, verdict=SPAM), None),
        (Sighting("inbox", flags="RS", verdict=SPAM), "ham kept"),
        (Sighting("inbox", flags="F"), "ham kept"),
        (Sighting("inbox", flags="Sabf"), None),  # keywords are lower case
        (Sighting("other"), None),  # a user's Sieve rule files lists unread
        (Sighting("other", flags="S"), "ham kept"),
        (Sighting("other", origin="inbox"), "ham kept"),
        (Sighting("other", archive=True), "ham kept"),
    ],
)
def test_what_a_sighting_teaches(sighting, lesson):
    taught = lesson_of(sighting)
    assert (taught and " ".join(taught)) == lesson
