import pytest

from tests.integration.soak import FAULTS, soak
from tests.support.postfix import RECIPES


@pytest.mark.parametrize("recipe", RECIPES)
def test_no_accepted_mail_is_lost_or_altered_by_kills(recipe, tmp_path):
    tally = soak(recipe, tmp_path, messages=200, kills=3, seed=1)
    assert tally["messages"] == 200
    assert {fault: tally[fault] for fault in FAULTS} == dict.fromkeys(FAULTS, 0)
