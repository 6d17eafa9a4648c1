"""One worker's door, beside another worker that has no connections and never takes one."""

import asyncio
import socket
from contextlib import ExitStack
from functools import partial

import pytest
import uvloop

from spamd.daemon import doors
from spamd.daemon.board import ACCEPTING, Board
from spamd.daemon.doors import SLACK, TURNOVER, TURNOVER_SECONDS, Door, Doorman
from spamd.settings import Endpoint, Settings

CALLERS = 6


class Guest(asyncio.Protocol):
    def __init__(self, doorman, via):
        self._doorman, self.via = doorman, via

    def connection_made(self, transport):
        self._doorman.admit(self, None)
        transport.close()  # and it never leaves the gate


async def callers_let_in(doorman):
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        await doorman.open([Door("lmtp", Endpoint(), listener, partial(Guest, doorman, "lmtp"))])
        for _ in range(CALLERS):
            stack.enter_context(socket.create_connection(listener.getsockname()))
            for _ in range(10):
                await asyncio.sleep(0.001)
        await doorman.close()
    return len(doorman)


@pytest.mark.parametrize(
    ("via", "endings", "seconds_ago", "expected"),
    [
        ("smtp", TURNOVER, 0, CALLERS),
        ("smtp", TURNOVER - 1, 0, SLACK),
        ("smtp", TURNOVER, 2 * TURNOVER_SECONDS, SLACK),
        ("spamc", TURNOVER, 0, SLACK),
        ("http", TURNOVER, 0, SLACK),
    ],
)
def test_a_worker_that_is_ahead_stands_back_unless_sessions_come_and_go(
    monkeypatch, via, endings, seconds_ago, expected
):
    board = Board()
    board.row(board.vacant_row([]))[ACCEPTING] = 1
    doorman = Doorman(Settings(), board)
    monkeypatch.setattr(doors, "MAX_YIELDS", float("inf"))
    monkeypatch.setattr(doors, "monotonic", lambda: 100 - seconds_ago)
    for _ in range(endings):
        doorman.admit(guest := Guest(doorman, via), None)
        doorman.leave(guest)
    monkeypatch.setattr(doors, "monotonic", lambda: 100)
    assert uvloop.run(callers_let_in(doorman)) == expected
