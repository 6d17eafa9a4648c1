"""The compiled loops, each against a plain statement of what it computes."""

from array import array
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.models import regression, sparse
from spamd.models.emphasis import emphases
from spamd.models.slots import HashedSlots
from spamd.models.table import Table

keys = st.integers(0, 20) | st.integers(0, 2**32 - 1)


@given(st.lists(st.integers(0, 2**64 - 1)))
def test_distinct_slots_are_each_slot_once(values):
    slots, data = HashedSlots(4), array("Q", values).tobytes()
    expected = list(dict.fromkeys(value >> 60 for value in values))
    assert list(array("I", slots.distinct(data))) == expected
    assert list(array("I", slots.distinct(data))) == expected


@given(st.dictionaries(keys, st.integers(-9, 9)), st.lists(keys))
def test_a_sparse_total_counts_each_key_once(weights, wanted):
    total = sparse.total(sparse.packed(weights), array("I", wanted).tobytes())
    assert total == sum(weights.get(key, 0) for key in set(wanted))


@given(st.lists(keys))
def test_no_slot_lies_outside_a_table(slots):
    table = Table.of_zeros(8)
    table.add(array("I", slots).tobytes(), -3)
    counts = array("i", table.at(array("I", range(8)).tobytes()))
    assert list(counts) == [-3 * sum(slot % 8 == n for slot in slots) for n in range(8)]


@given(st.lists(keys))
def test_three_lanes_at_once_are_each_lane_in_turn(slots):
    lanes = [Table(array("i", range(24)), lane, 3) for lane in range(3)]
    data = array("I", slots).tobytes()
    assert lanes[1].three_lanes_at(data) == b"".join(lane.at(data) for lane in lanes)


def test_a_mapped_table_cannot_be_written():
    with pytest.raises(TypeError, match="read-only"):
        Table(bytes(16)).add(bytes(4), 1)


@pytest.mark.parametrize(("ham", "spam"), [(0, 0), (1, 0), (0, 40), (700, 300), (5, 5)])
def test_emphasis_is_lean_to_spam_times_rarity(ham, spam):
    seen, shares = ham + spam, (ham / 701, spam / 301)
    chance = (0.5 + seen * shares[1] / (sum(shares) or 1)) / (1 + seen)
    expected = (1 + max(log(chance / (1 - chance)), 0)) * (5 + log(1002 / (seen + 1)))
    found = emphases(array("i", [ham, spam, 0]).tobytes(), 700, 300)
    assert array("f", found)[0] == pytest.approx(expected, rel=0.07)


@pytest.mark.parametrize("start", [[0, 0, 0], [40, -40, 9]])
def test_the_regression_finds_the_weights_behind_its_samples(start):
    draw = np.random.default_rng(1)
    inputs = np.column_stack([draw.normal(size=(20_000, 2)), np.ones(20_000)])
    spam = draw.random(20_000) < 1 / (1 + np.exp(-inputs @ [2, -1, 0.5]))
    samples = (inputs * np.where(spam, 1, -1)[:, None]).tobytes()
    weights, _ = regression.fit(samples, [0, 0, 0], [5, 5, 5], start)
    assert weights == pytest.approx([2, -1, 0.5], abs=0.08)


def test_without_samples_the_regression_keeps_its_beliefs():
    assert regression.fit(b"", [3, 0], [1, 1], [0, 0])[0] == pytest.approx([3, 0])
