import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.daemon import deliveries
from spamd.daemon.deliveries import WaitingDeliveries, decode, encode
from spamd.daemon.pipe import MAX_LINE_BYTES, LinePipe
from spamd.errors import UnavailableError
from spamd.labels import Score, Verdict
from spamd.store.deliveries import Delivery

numbers = st.floats(allow_nan=False)
scores = st.builds(Score, st.sampled_from(Verdict), numbers, numbers)
users = st.text(min_size=1).filter(str.isprintable)


def record(number):
    return Delivery("ana@example.org", bytes([number]) * 16, Score(Verdict.HAM, 0.1, -2.2), 1.0)


def waiting_with(*records):
    pipe = LinePipe()
    assert all(pipe.put(encode(*each)) for each in records)
    waiting = WaitingDeliveries(pipe)
    waiting.collect()
    return waiting


@given(st.builds(Delivery, users, st.binary(min_size=16, max_size=16), scores, numbers))
def test_a_record_comes_through_the_pipe_unchanged(delivery):
    (line,) = encode(*delivery).splitlines()
    assert decode(line) == delivery


def test_a_line_that_could_be_torn_is_refused():
    pipe = LinePipe()
    assert not pipe.put(b"x" * MAX_LINE_BYTES + b"\n")
    assert pipe.take() == b""


def test_a_record_can_be_found_until_the_store_has_it():
    def refuse(batch):
        raise UnavailableError("down")

    waiting, stored = waiting_with(record(1)), []
    with pytest.raises(UnavailableError):
        waiting.hand_over(refuse)
    assert waiting.find(*record(1)[:2]) == record(1)
    waiting.hand_over(stored.extend)
    assert stored == [record(1)]
    assert not waiting


def test_the_oldest_records_give_way(monkeypatch):
    monkeypatch.setattr(deliveries, "MAX_WAITING", 3)
    waiting, stored = waiting_with(*map(record, range(5))), []
    waiting.hand_over(stored.extend)
    assert stored == [record(2), record(3), record(4)]
    assert waiting.dropped == 2
