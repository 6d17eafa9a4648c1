"""The delay that the SMTP proxy adds at half of its top rate, idle and while it learns."""

import os
import shutil
import time
from itertools import count, takewhile
from multiprocessing import get_context
from operator import attrgetter
from statistics import mean, median, quantiles
from threading import Event, Thread
from typing import NamedTuple

from benchmarks import usage
from benchmarks.speed.clients import REUSE, Smtp, requests_for, send_all
from benchmarks.speed.conversations import converse
from benchmarks.speed.readings import Reading
from benchmarks.speed.servers import Site, even_sink, wait_for_quiet
from benchmarks.speed.suite import Suite
from benchmarks.speed.variations import fresh_messages
from spamd.labels import Label
from tests.support.maildirs import Maildir
from tests.support.programs import SPAMD, require

MOVES = 10_000
MOVE_SECONDS = 0.001  # between two: faster than they are learned, yet little load in themselves
MAILBOXES = 100
SENDERS = 8
WRITE_BYTES = 2**16
DIRECT_ROUNDS = 3
IDLE_ROUNDS = 8
PATIENCE_SECONDS = 600


class Delay(Suite):
    rows = ("delay", "crowded")

    def delay(self):
        """The daemon has half of the cores, with a worker for each. Its peers have the rest."""
        cores = sorted(os.sched_getaffinity(0))
        ours, others = cores[len(cores) // 2 :], cores[: len(cores) // 2] or cores
        confined = [require("taskset"), "--cpu-list", ",".join(map(str, ours)), *SPAMD]
        os.sched_setaffinity(0, others)
        try:
            yield from self._readings("delay", command=confined, workers=len(ours))
        finally:
            os.sched_setaffinity(0, cores)

    def crowded(self):
        """They all share the cores, so the client and the next hop wait for the learner too."""
        return self._readings("crowded")

    def _readings(self, row, **how):
        folder = self.corpus.taught_folder()
        files = self._fill_inboxes(folder / "mail")
        os.sync()  # or the kernel would write those files out while we measure
        requests = requests_for(Smtp, self.corpus.traffic)
        # A session of its own, as a service has: Linux may share cores among sessions first.
        how |= {"own_session": True, "maildir": "mail/{domain}/{user}"}
        with Site(folder, even_sink, **how) as site:
            proxy, size = site.ports["smtp"], len(requests)
            rate = send_all(Smtp, proxy, requests * DIRECT_ROUNDS, REUSE) / 2
            wait_for_quiet(site.pid)
            start, stolen = time.monotonic(), usage.stolen_seconds()
            direct = paced(site.hops["smtp"], requests, rate, lambda n: n < DIRECT_ROUNDS * size)
            idle = paced(proxy, requests, rate, lambda n: n < IDLE_ROUNDS * size)
            with Learning(site.daemon, files) as learning:
                busy = paced(proxy, requests, rate, learning.goes_on)
            stolen = (usage.stolen_seconds() - stolen) / (time.monotonic() - start)
            site.check()
        shutil.rmtree(folder)
        usual = [
            median(direct[n].seconds for n in range(at, len(direct), size)) for at in range(size)
        ]
        late_idle, late_busy = added(idle, usual, sum), added(busy, usual, sum)
        bare, idle, busy = added(direct, [0]), added(idle, usual), added(busy, usual)
        yield Reading(f"{row}: half of the top rate", rate, "/s")
        # On a machine that is not quiet these two are high, and the rest mean little.
        yield Reading(f"{row}: time that the host took", stolen * 100, "% of a core")
        yield Reading(
            f"{row}: 99th percentile with no proxy", bare.tail, "ms", bare.median, "median"
        )
        yield Reading(f"{row}: 99th percentile", idle.tail, "ms", idle.median, "median")
        yield Reading(f"{row}: 99th percentile while learning", busy.tail, "ms", idle.tail, "idle")
        yield Reading(f"{row}: median while learning", busy.median, "ms", idle.median, "idle")
        title = f"{row}: with the client's lateness"
        yield Reading(title, late_idle.tail, "ms", late_idle.median, "median")
        yield Reading(f"{title}, learning", late_busy.tail, "ms", late_idle.tail, "idle")
        yield Reading(f"{row}: time to learn {len(files):,} moves", learning.seconds, "s")
        yield Reading(f"{row}: share of that in the idle class", learning.gave_way * 100, "%")

    def _fill_inboxes(self, root):
        """With unread spam, which teaches nothing until moved. Returns each path, and its next."""
        owners = range(self.corpus.scaled(MAILBOXES))
        boxes = [Maildir(root / f"example.org/user{n}", ".Junk") for n in owners]
        files = []
        for message, _ in fresh_messages(self.corpus, self.corpus.scaled(MOVES), Label.SPAM):
            box = boxes[len(files) % len(boxes)]
            file = box.put("", message, flags="")
            files.append((str(file), str(box.place(file, ".Junk", ""))))
        return files


class Learning:
    """Moves the files to Junk, and follows the daemon's log until each has had its lesson."""

    def __init__(self, daemon, files):
        self._log_path, self._files = daemon.log_path, files
        self._log_size = daemon.log_path.stat().st_size
        [self._learner] = daemon.pids("learner")
        self._learned = Event()
        self._mover = get_context("fork").Process(target=self._move)  # apart from the client
        self._follower = Thread(target=self._follow, daemon=True)

    def __enter__(self):
        self._start = time.monotonic()
        self._mover.start()
        self._follower.start()
        return self

    def __exit__(self, kind, *_):
        self._mover.join()
        assert kind or self._learned.is_set(), "the daemon did not learn all the moves"

    def goes_on(self, sent):
        return sent < SENDERS or self._follower.is_alive()

    def _move(self):
        for old, new in self._files:
            os.rename(old, new)
            time.sleep(MOVE_SECONDS)

    def _follow(self):
        lessons, text, classes = 0, b"", []
        with self._log_path.open("rb") as log:
            log.seek(self._log_size)
            while time.monotonic() < self._start + PATIENCE_SECONDS:
                lines, _, text = (text + log.read()).rpartition(b"\n")
                lessons += lines.count(b"label=spam")
                classes.append(os.sched_getscheduler(self._learner))
                if lessons >= len(self._files):
                    self.seconds = time.monotonic() - self._start
                    self.gave_way = mean(kind == os.SCHED_IDLE for kind in classes)
                    self._learned.set()
                    return
                time.sleep(0.05)


class Timing(NamedTuple):
    """Of one message. Time spent waiting for a free connection counts against the server."""

    seconds: float
    overslept: float  # by the client before that, though a connection was free


def paced(port, requests, rate, goes_on):
    """Send at an even rate. Returns the timing of each message, by its number."""
    numbers, timings = count(), {}
    start = time.perf_counter() + 0.1  # time to connect

    def script():
        yield from Smtp.greeting
        for number in takewhile(goes_on, numbers):
            begun = due = start + number / rate
            if due > time.perf_counter():
                yield due
                begun = time.perf_counter()
            yield from requests[number % len(requests)]
            timings[number] = Timing(time.perf_counter() - begun, begun - due)
        yield from Smtp.goodbye

    converse(port, [script() for _ in range(SENDERS)], SENDERS, most_bytes=WRITE_BYTES)
    return timings


class Spread(NamedTuple):
    median: float  # in ms
    tail: float  # the 99th percentile


def added(timings, usual, measure=attrgetter("seconds")):
    """Beyond each message's usual time straight to the hop."""
    extra = [(measure(timing) - usual[n % len(usual)]) * 1000 for n, timing in timings.items()]
    return Spread(median(extra), quantiles(extra, n=100, method="inclusive")[-1])
