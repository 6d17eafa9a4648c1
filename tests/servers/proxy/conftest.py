from contextlib import ExitStack

import pytest

from tests.support.proxy import Proxy


@pytest.fixture(params=["smtp", "lmtp"])
def protocol(request):
    return request.param


@pytest.fixture
def start(protocol):
    """Starts a proxy with the given options, and stops it after the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Proxy(protocol, **options))


@pytest.fixture
def proxy(start):
    return start()
