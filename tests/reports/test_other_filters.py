from math import isfinite

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.reports.other_filters import other_scores
from tests.support.mail import ham

RESULT = "X-Spamd-Result: default: False [-1.25 / 15.00];\n\tBAYES_HAM(-3.00)[100.00%]\n"
STATUS = "X-Spam-Status: Yes, score=7.1 required=5.0 tests=BAYES_99,\n\tHTML_MESSAGE\n"


@pytest.mark.parametrize(
    ("fields", "scores"),
    [
        ("", {}),
        (RESULT, {"rspamd": -1.25}),
        ("X-Rspamd-Score: 12\n", {"rspamd": 12}),
        ("X-Rspamd-Queue-Id: 4A\nX-Spam-Status: No, score=0.40\n", {"rspamd": 0.4}),
        (f"{RESULT}X-Spam-Status: No, score=-1.25\n", {"rspamd": -1.25}),
        (f"{RESULT}X-Spam-Score: -1.2 (-)\n", {"rspamd": -1.25}),
        (STATUS, {"SpamAssassin": 7.1}),
        ("x-spam-status: No, hits=-2.5\n required=5.0\n", {"SpamAssassin": -2.5}),
        ("X-Spam-Status: No, score=1.9 tagged_above=-9 required=6.3\n", {"SpamAssassin": 1.9}),
        ("X-Spam-Score: 5.2 (+++++)\n", {"SpamAssassin": 5.2}),
        (RESULT + STATUS, {"rspamd": -1.25, "SpamAssassin": 7.1}),
        (f"{STATUS}X-Spam-Status: No, score=-99 required=5.0\n", {"SpamAssassin": 7.1}),
        ("X-Spam-Status: No\nX-Rspamd-Score: nan\n", {}),
    ],
)
def test_scores_in_fields(fields, scores):
    assert other_scores(ham(1, fields=fields)) == scores


@given(
    st.sampled_from(["X-Spamd-Result", "X-Rspamd-Score", "X-Spam-Status", "X-Spam-Score"]),
    st.lists(
        st.sampled_from(["score=", "[", " /", "9" * 400, "-", ".", "e"]) | st.text(max_size=3)
    ),
)
def test_any_field_gives_a_finite_score_or_none(name, pieces):
    scores = other_scores(ham(1, fields=f"{name}: {''.join(pieces)}\n"))
    assert all(map(isfinite, scores.values()))
