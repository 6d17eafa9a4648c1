"""The learner: the one process of the daemon that opens the store."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import uvloop

from spamd.daemon.board import (
    ACCEPTING,
    BACKLOG,
    HEARTBEATS,
    LEARNING,
    LOST_DELIVERIES,
    MAY_GIVE_WAY,
    REFRESHED,
    STORE_UP,
)
from spamd.daemon.control_server import ControlServer
from spamd.daemon.deliveries import WaitingDeliveries
from spamd.daemon.log import describe
from spamd.daemon.plan import Plan
from spamd.daemon.precedence import become_nice
from spamd.daemon.teacher import Teacher
from spamd.errors import StoreError

if TYPE_CHECKING:
    from spamd.mailboxes.watcher import Watcher

log = logging.getLogger(__name__)

REFRESH_SECONDS = 1.0
EXPIRY_SECONDS = 600.0
TICK_SECONDS = 0.2
PARTING_SECONDS = 5.0


def run_learner(plan: Plan) -> None:
    plan.shared.board.own[MAY_GIVE_WAY] = become_nice()
    uvloop.run(Learner(plan).run())


class Learner:
    def __init__(self, plan: Plan) -> None:
        settings, shared = plan.settings, plan.shared
        self._plan = plan
        self._row = shared.board.own
        self._lost_before = self._row[LOST_DELIVERIES]
        self._waiting = WaitingDeliveries(shared.deliveries)
        self._teacher = Teacher(settings, self._waiting, shared.board, shared.log)
        self._watcher = self._make_watcher() if settings.maildir or settings.train_dir else None
        self._control = ControlServer(
            self._teacher, plan.directory, settings.limits.message_bytes, self._status
        )
        self._stop = threading.Event()
        self._troubles: dict[str, str] = {}

    def _make_watcher(self) -> "Watcher":
        # Imported after the fork, since it brings numpy, which no worker needs.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        from spamd.mailboxes.watcher import Watcher

        return Watcher(self._plan.settings, self._plan.directory, self._teacher)

    async def run(self) -> None:
        dismissed = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, dismissed.set)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        self._start(self._keep_tables)
        threads = [self._start(self._record_deliveries)]
        if self._watcher:
            threads.append(self._start(partial(self._watcher.run, self._stop)))
        await self._control.open(self._plan.control)
        self._row[LEARNING] = 1
        self._tick()
        await dismissed.wait()
        self._stop.set()
        self._row[LEARNING] = 0
        await self._control.close()
        # A rebuild is not worth waiting for: the store is safe from a stop at any moment.
        closing = self._start(partial(self._close_after, threads))
        closing.join(PARTING_SECONDS)

    def _tick(self) -> None:
        if not self._stop.is_set():  # one that cannot finish would keep its successor out
            self._row[HEARTBEATS] += 1
        self._waiting.collect()  # the pipe must not fill while the store keeps us waiting
        self._row[LOST_DELIVERIES] = self._lost_before + self._waiting.dropped
        self._row[BACKLOG] = self._backlog
        asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)

    @property
    def _backlog(self) -> int:
        return self._control.backlog + (self._watcher.backlog if self._watcher else 0)

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception:
                log.exception("the learner failed")
                os._exit(1)  # half a learner would fail in silence; the supervisor starts a new one

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _close_after(self, threads: list[threading.Thread]) -> None:
        for thread in threads:
            thread.join()
        with suppress(StoreError):
            self._teacher.close()

    def _keep_tables(self) -> None:
        next_expiry = time.monotonic()
        while not self._stop.is_set():
            fresh = self._attempt("refresh the tables", self._refresh)
            self._row[REFRESHED] = 1
            if fresh and time.monotonic() >= next_expiry:
                self._attempt("expire delivery records", self._expire)
                next_expiry = time.monotonic() + EXPIRY_SECONDS
            if fresh:
                self._wait_for_news()
            else:
                self._stop.wait(REFRESH_SECONDS)

    def _refresh(self) -> None:
        self._teacher.with_trainer(lambda trainer: trainer.refresh())

    def _expire(self) -> None:
        self._teacher.with_trainer(lambda trainer: trainer.deliveries.expire())

    def _wait_for_news(self) -> None:
        self._teacher.with_trainer(lambda trainer: trainer.database).wait_for_news(REFRESH_SECONDS)

    def _record_deliveries(self) -> None:
        stopping = False
        while not stopping:
            stopping = self._stop.wait(TICK_SECONDS)
            self._waiting.collect()
            if self._waiting and not self._attempt("record deliveries", self._hand_over):
                self._stop.wait(REFRESH_SECONDS)

    def _hand_over(self) -> None:
        while self._waiting:
            self._teacher.with_trainer(
                lambda trainer: self._waiting.hand_over(trainer.deliveries.record)
            )

    def _attempt(self, task: str, work: Callable[[], None]) -> bool:
        """Do work that will be tried again, and log only when its luck changes."""
        try:
            work()
        except (StoreError, OSError) as error:
            if not self._stop.is_set() and self._troubles.get(task) != describe(error):
                log.error("cannot %s for now: %s", task, describe(error))
            self._troubles[task] = describe(error)
        else:
            if self._troubles.pop(task, None):
                log.info("can %s again", task)
        self._row[STORE_UP] = not self._troubles
        return task not in self._troubles

    def _status(self) -> dict[str, Any]:
        return {
            "pid": os.getppid(),
            "started": self._plan.shared.started,
            "workers": int(self._plan.shared.board.total(ACCEPTING)),
            "listeners": {door.name: str(door.endpoint) for door in self._plan.doors},
            "backlog": self._backlog,
        }
