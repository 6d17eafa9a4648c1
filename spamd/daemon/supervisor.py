"""The first process: it holds the sockets, and keeps a learner and the workers running."""

import logging
import os
import resource
import select
import signal
import time
from contextlib import suppress

from spamd import __version__
from spamd.daemon.board import ACCEPTING, FAILED_RELOADS, LEARNING
from spamd.daemon.children import Child, Children
from spamd.daemon.learner import run_learner
from spamd.daemon.log import STDERR, describe
from spamd.daemon.notify import notify, watchdog_seconds
from spamd.daemon.plan import Plan
from spamd.daemon.precedence import LOOK_SECONDS, Precedence
from spamd.daemon.shared import Shared
from spamd.daemon.sockets import Sockets
from spamd.daemon.state_lock import lock_state
from spamd.daemon.worker import FINISH, RETIRE, run_worker
from spamd.errors import ConfigError, SpamdError, UnavailableError
from spamd.servers.gate import most_connections
from spamd.settings import Settings, load_settings
from spamd.store.database import open_database

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
BRISK_SECONDS = 0.01  # between looks while processes start
GATHER_SECONDS = 0.05  # between copies of the log, so that a busy daemon copies many lines at once
FINISH_SECONDS = 100.0  # for the mail in flight; above the default limits.relay_seconds
HUNG_SECONDS = 60.0


def serve(settings: Settings) -> None:
    """Run until told to stop. Raises `SpamdError` if the daemon cannot start."""
    os.umask(0o077)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    shared, sockets = Shared(settings.log_format), Sockets()
    logging.basicConfig(handlers=[shared.log], level=logging.WARNING)
    logging.getLogger("spamd").setLevel(logging.INFO)
    logging.captureWarnings(True)
    signals = _catch_signals()
    try:
        alone = lock_state(settings.state_dir)
        try:
            plan = Plan(1, settings, shared, sockets)
        except SpamdError as error:
            if alone:
                raise
            raise SpamdError(f"another spamd is serving {settings.state_dir}: {error}") from None
        if not alone:
            raise SpamdError(f"another spamd is serving {settings.state_dir}; stop it first")
        _check_store(settings)
        Supervisor(plan, sockets, signals).run()
    finally:
        sockets.close_all_but((), unlink=True)


def _catch_signals() -> int:
    """A descriptor from which each signal can be read as a byte."""
    read_end, write_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    return read_end


def _check_store(settings: Settings) -> None:
    """Refuse a store that will never work. One that is down or full must not hold up mail."""
    with suppress(UnavailableError):
        open_database(settings).close()


class Supervisor:
    def __init__(self, plan: Plan, sockets: Sockets, signals: int) -> None:
        self._plan = plan
        self._sockets = sockets
        self._signals = signals
        self._board = plan.shared.board
        self._log = plan.shared.log
        self._children = Children(self._board)
        self._precedence = Precedence(self._board)
        self._announced = 0  # the number of the last plan that came fully into force
        self._deadline: float | None = None  # set once we are stopping
        self._tick = min(TICK_SECONDS, (watchdog_seconds() or 60) / 4)
        self._last_tick = time.monotonic()

    def run(self) -> None:
        log.info("spamd %s is starting, with pid %d", __version__, os.getpid())
        while self._deadline is None or any(self._children):
            if self._deadline is None:
                self._wait(self._tick if self._keep_up() else BRISK_SECONDS)
            else:
                self._wind_down(self._deadline)
                self._wait(self._tick)
            self._act_on_signals()
            self._children.reap()
            for learner in self._children.of("learner"):
                self._precedence.look(learner, self._children.of("worker"))
            self._keep_time()
        log.info("stopped")
        self._log.drain(TICK_SECONDS)

    def _wait(self, seconds: float) -> None:
        if self._precedence.giving_way:
            seconds = min(seconds, LOOK_SECONDS)
        lines = self._log.pipe.fileno()
        if not self._log.copy_out():
            select.select([self._signals], [STDERR], [], seconds)
        elif lines in select.select([self._signals, lines], [], [], seconds)[0]:
            self._log.copy_out()
            select.select([self._signals], [], [], min(seconds, GATHER_SECONDS))

    def _act_on_signals(self) -> None:
        with suppress(BlockingIOError):
            numbers = os.read(self._signals, 4096)
            if self._deadline is not None:
                if signal.SIGINT in numbers:
                    self._deadline = 0
            elif signal.SIGINT in numbers or signal.SIGTERM in numbers:
                self._stop()
            elif signal.SIGHUP in numbers:
                self._reload()

    def _keep_time(self) -> None:
        if time.monotonic() - self._last_tick < self._tick:
            return
        self._last_tick = time.monotonic()
        # Counted in our own ticks, so that others are not blamed when the whole daemon is paused.
        limit = HUNG_SECONDS + self._plan.settings.limits.score_seconds
        self._children.kill_hung(self._tick, limit)
        if watchdog_seconds():
            notify("WATCHDOG=1")

    def _keep_up(self) -> bool:
        """Take a step towards the processes that the plan asks for. Return whether they run."""
        plan, children = self._plan, self._children
        learning = self._keep_learner()
        current = [worker for worker in children.of("worker") if worker.plan == plan.number]
        former = [w for w in children.of("worker") if w.plan != plan.number and not w.told]
        for _ in range(plan.settings.workers - len(current)):
            children.start("worker", plan.number, self._be_worker)
        accepting = sum(self._says(worker, ACCEPTING) for worker in current)
        for worker in former:
            if accepting or not self._says(worker, ACCEPTING):
                children.tell(worker, RETIRE)
        settled = learning and accepting == self._board.total(ACCEPTING) == plan.settings.workers
        if settled and self._announced != plan.number:
            self._announce()
        return settled

    def _keep_learner(self) -> bool:
        """There is one learner at a time. Lessons wait at the control socket between two."""
        plan = self._plan
        for learner in self._children.of("learner"):
            if learner.plan == plan.number:
                return self._says(learner, LEARNING)
            self._children.tell(learner, FINISH)
            return False
        self._children.start("learner", plan.number, self._be_learner)
        return False

    def _says(self, child: Child, column: int) -> bool:
        return bool(self._board.row(child.row)[column])

    def _be_worker(self) -> None:
        self._sockets.close_all_but([door.listener for door in self._plan.doors], unlink=False)
        run_worker(self._plan)

    def _be_learner(self) -> None:
        self._sockets.close_all_but([self._plan.control], unlink=False)
        run_learner(self._plan)

    def _announce(self) -> None:
        plan, settings = self._plan, self._plan.settings
        self._sockets.close_all_but(plan.sockets, unlink=True)
        doors = ", ".join(f"{door.name} on {door.endpoint}" for door in plan.doors)
        summary = f"{doors or 'no listener is set'}; state in {settings.state_dir}"
        if settings.standalone:
            log.info(
                "there is no config, so spamd stands alone and delivers into the Maildirs %s; "
                "`spamd init` writes a config",
                settings.maildir,
            )
        if (most := most_connections(settings)) < settings.limits.connections:
            log.warning("limits.connections is cut to %d by the limit on open files", most)
        log.info("%s: %s", "reloaded" if self._announced else "ready for mail", summary)
        notify("READY=1", f"STATUS={summary}")
        self._announced = plan.number

    def _reload(self) -> None:
        notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        old = self._plan
        try:
            settings = load_settings(old.settings.origin)
            if settings.state_dir != old.settings.state_dir:
                raise ConfigError("a change of state_dir takes a restart")
            plan = Plan(old.number + 1, settings, old.shared, self._sockets)
            if settings.database != old.settings.database:
                _check_store(settings)
        except Exception as error:
            log.error("keeping the old config: %s", describe(error))
            self._board.own[FAILED_RELOADS] += 1
            self._sockets.close_all_but(old.sockets, unlink=True)
            notify("READY=1", f"STATUS=keeping the old config: {describe(error)}")
        else:
            self._plan = plan
            self._log.log_format = settings.log_format

    def _stop(self) -> None:
        log.info("stopping, once the mail in flight is through")
        notify("STOPPING=1")
        self._deadline = time.monotonic() + FINISH_SECONDS
        self._sockets.close_all_but([self._plan.control], unlink=True)
        self._children.stopping = True

    def _wind_down(self, deadline: float) -> None:
        """The learner goes last, since mail in flight may still need it."""
        workers = self._children.of("worker")
        if time.monotonic() > deadline:
            for child in self._children:
                self._children.tell(child, signal.SIGKILL)
        else:
            for child in workers or self._children.of("learner"):
                self._children.tell(child, FINISH)
