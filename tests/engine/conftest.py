import random

import pytest

from tests.support.corpora import labelled
from tests.support.lessons import lesson


@pytest.fixture(scope="session")
def real_mail(corpus):
    """The `spamassassin` corpus as lessons for the site, in order of arrival."""
    return [lesson(path.read_bytes(), label) for label, path in labelled(corpus("spamassassin"))]


@pytest.fixture(scope="session")
def shuffled_mail(real_mail):
    return random.Random(1).sample(real_mail, len(real_mail))
