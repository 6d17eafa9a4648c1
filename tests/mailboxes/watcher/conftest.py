from contextlib import closing

import pytest

from tests.mailboxes.watcher.watching import Watching


@pytest.fixture
def stopped(tmp_path):
    """A site whose watcher has not started yet."""
    with closing(Watching(tmp_path)) as site:
        yield site


@pytest.fixture
def site(stopped):
    stopped.start()
    return stopped
