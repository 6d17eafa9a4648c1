import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.mailboxes.watcher.records import VERSION, Entry, Record, entries_of, table_of
from spamd.mailboxes.watcher.tray import Learned
from tests.mailboxes.watcher.watching import Watching
from tests.support import mail

KEYS = st.integers(0, 2**64 - 1)
SMALL = st.integers(0, 5)
ENTRIES = st.builds(Entry, KEYS, KEYS, SMALL, SMALL, st.floats(0, 1e10), st.integers(0, 2**32 - 1))
IS_JUNK = {"": False, ".Work": False, ".Junk": True, ".Junk.Old": True, ".Trash": None}


@given(st.lists(ENTRIES), KEYS)
def test_a_record_comes_back_as_it_was_stored(entries, key):
    record = Record.unpack(Record("junk", key, key, 1.5, table_of(entries)).pack())
    assert (*record[:4], entries_of(record.table)) == ("junk", key, key, 1.5, entries)


@given(st.binary(max_size=100))
def test_any_stored_state_is_read_or_refused(state):
    assert Record.unpack(bytes([VERSION]) + state) is None
    learned = Learned.unpack(bytes([VERSION]) + state)
    assert learned is None or len(learned.last_digest) == 16


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(list(IS_JUNK)), st.booleans()), min_size=3, max_size=7))
def test_a_message_teaches_each_time_that_it_crosses_the_border_of_junk(moves):
    message, expected, in_junk = mail.spam(1), [], False
    with tempfile.TemporaryDirectory() as folder, closing(Watching(Path(folder))) as site:
        file = site.ana.put("", message)
        site.start()
        for target, keeps_its_name in moves:
            if keeps_its_name:
                file = site.ana.move(file, target)
            else:
                original, file = file, site.ana.put(target, message, flags="")
                original.unlink()
            site.settle()
            if IS_JUNK[target] not in (None, in_junk):
                in_junk = not in_junk
                expected.append("spam move" if in_junk else "ham move")
        assert [lesson for lesson in site.taught(message) if "move" in lesson] == expected
