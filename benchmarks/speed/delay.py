"""The delay that the SMTP proxy adds at half of its top rate, idle and while it learns."""

import os
import shutil
import time
from multiprocessing import get_context
from operator import attrgetter
from statistics import mean, median
from threading import Event, Thread
from typing import NamedTuple

import numpy

from benchmarks.speed.clients import REUSE, Smtp, requests_for, send_all
from benchmarks.speed.readings import Reading
from benchmarks.speed.rounds import flat_out, paced, quiet, until_quiet
from benchmarks.speed.servers import Site, even_sink, wait_for_quiet
from benchmarks.speed.suite import Suite
from benchmarks.speed.variations import fresh_messages
from spamd.labels import Label
from tests.support.maildirs import Maildir
from tests.support.programs import SPAMD, require

MOVES = 10_000
MOVE_SECONDS = 0.001  # between two: faster than they are learned, yet little load in themselves
MAILBOXES = 100
FEW_ROUNDS = 3
KEPT_ROUNDS = 8
MOST_ROUNDS = 40  # in search of quiet ones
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
        requests, most = requests_for(Smtp, self.corpus.traffic), self.corpus.scaled(MOST_ROUNDS)
        # A session of its own, as a service has: Linux may share cores among sessions first.
        how |= {"own_session": True, "maildir": "mail/{domain}/{user}"}
        with Site(folder, even_sink, **how) as site:
            proxy, hop = site.ports["smtp"], site.hops["smtp"]
            send_all(Smtp, proxy, requests, REUSE)  # a cold start would lower the top rate
            top = quiet(flat_out(proxy, requests, until_quiet(FEW_ROUNDS, most)), FEW_ROUNDS)
            rate = len(requests) / median(one.seconds for one in top) / 2
            wait_for_quiet(site.pid)
            direct = quiet(paced(hop, requests, rate, until_quiet(FEW_ROUNDS, most)), FEW_ROUNDS)
            idle = paced(proxy, requests, rate, until_quiet(KEPT_ROUNDS, most))
            with Learning(site.daemon, files) as learning:
                busy = paced(proxy, requests, rate, learning.goes_on)
            site.check()
        shutil.rmtree(folder)
        usual = [median(one.timings[n].seconds for one in direct) for n in range(len(requests))]
        busy = busy[:-1] or busy  # learning ended within the last
        kept = quiet(idle, KEPT_ROUNDS), quiet(busy, KEPT_ROUNDS)
        yield Reading(f"{row}: half of the top rate", rate, "/s")
        bare = added(direct, [0] * len(requests))
        yield Reading(f"{row}: p99 with no proxy", bare.tail, "ms", bare.median, "median")
        yield from tails(f"{row}: all rounds", idle, busy, usual)
        yield from tails(f"{row}: quiet rounds", *kept, usual)
        yield from tails(f"{row}: those, with oversleep", *kept, usual, sum)
        for title, rounds in (("all", idle + busy), ("kept idle", kept[0]), ("kept busy", kept[1])):
            stolen = sum(one.stolen_seconds for one in rounds) / sum(one.seconds for one in rounds)
            yield Reading(f"{row}: the host took, in {title} rounds", stolen * 100, "% of a core")
        for title, rounds in (("idle", idle), ("learning", busy)):
            count = len(quiet(rounds, 0))
            yield Reading(f"{row}: truly quiet rounds, {title}", count, "", len(rounds), "in all")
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

    def goes_on(self, rounds):
        return not rounds or self._follower.is_alive()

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


class Spread(NamedTuple):
    median: float  # in ms
    tail: float  # the 99th percentile


def added(rounds, usual, measure=attrgetter("seconds")):
    """Beyond each message's usual time straight to the hop."""
    extra = [measure(timing) - usual[n] for one in rounds for n, timing in one.timings.items()]
    return Spread(*numpy.percentile(extra, [50, 99]) * 1000)


def tails(title, idle, busy, *how):
    idle, busy = added(idle, *how), added(busy, *how)
    yield Reading(f"{title}, p99", idle.tail, "ms", idle.median, "median")
    yield Reading(f"{title}, p99 learning", busy.tail, "ms", idle.tail, "idle")
