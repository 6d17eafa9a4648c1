import pytest

from tests.daemon.node import Node
from tests.support.next_hop import NextHop


@pytest.fixture
def hop():
    with NextHop() as hop:
        yield hop


@pytest.fixture
def node(tmp_path, hop):
    with Node(tmp_path, hop) as node:
        yield node
