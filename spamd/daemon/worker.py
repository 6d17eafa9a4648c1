"""A worker: one event loop that serves mail."""

import asyncio
import signal
import sys
import time

import uvloop

from spamd.daemon.board import HEARTBEATS, REFRESHED
from spamd.daemon.heap import bound_spare_memory
from spamd.daemon.plan import Plan

FINISH = signal.SIGTERM  # close each connection once its mail is through
RETIRE = signal.SIGUSR1  # serve each connection for as long as the peer keeps it
HEARTBEAT_SECONDS = 1.0
POLL_SECONDS = 0.02
PATIENCE_SECONDS = 2.0
SWITCH_SECONDS = 0.001  # how long a reading thread may keep the event loop from running


def run_worker(plan: Plan) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    uvloop.run(Worker(plan).run())


class Worker:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._board = plan.shared.board
        self._dismissed = asyncio.Event()
        self._finishing = False

    async def run(self) -> None:
        loop, doorman = asyncio.get_running_loop(), self._plan.doorman
        loop.add_signal_handler(RETIRE, self._dismissed.set)
        loop.add_signal_handler(FINISH, self._finish)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [RETIRE, FINISH])
        self._beat()
        bound_spare_memory()
        await self._wait_for_tables()
        if self._dismissed.is_set():
            return
        await self._plan.desk.warm_up()
        await doorman.open(self._plan.doors)
        await self._dismissed.wait()
        await doorman.close()
        while True:
            # Pausing first lets the connections that were just accepted reach the gate.
            await asyncio.sleep(POLL_SECONDS)
            if self._finishing:
                doorman.finish_all()
            if not len(doorman):
                break
        await asyncio.sleep(POLL_SECONDS)  # last replies, and goodbyes to the next hop

    def _finish(self) -> None:
        self._finishing = True
        self._dismissed.set()

    def _beat(self) -> None:
        self._board.own[HEARTBEATS] += 1
        asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)

    async def _wait_for_tables(self) -> None:
        """At the daemon's start they may be stale or damaged, so give the learner a moment."""
        deadline = self._plan.shared.started + PATIENCE_SECONDS
        while not self._board.total(REFRESHED) and 0 < deadline - time.time() <= PATIENCE_SECONDS:
            await asyncio.sleep(POLL_SECONDS)
