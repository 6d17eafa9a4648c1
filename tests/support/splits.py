"""Hypothesis strategies for parsers: the same bytes cut up, or slightly spoilt."""

from itertools import pairwise

from hypothesis import strategies as st


@st.composite
def cut_anywhere(draw, data):
    cuts = sorted(draw(st.sets(st.integers(0, len(data)), max_size=12)) | {0, len(data)})
    return [data[start:end] for start, end in pairwise(cuts)]


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        at, removed = draw(st.integers(0, len(data))), draw(st.integers(0, 3))
        data = data[:at] + draw(st.binary(max_size=3)) + data[at + removed :]
    return data
