import pytest

from tests.integration.tastes import teach


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    """A state folder that knows spam from ham, and that Ana does not want the club's mail."""
    return teach(tmp_path_factory.mktemp("lessons"))
