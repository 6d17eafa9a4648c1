"""The delay that the SMTP proxy adds at half of its top rate, idle and while it learns."""

import os
import shutil
import time
from itertools import count, takewhile
from statistics import median, quantiles
from threading import Event, Thread

from benchmarks.speed.clients import REUSE, Smtp, requests_for, send_all
from benchmarks.speed.conversations import converse
from benchmarks.speed.readings import Reading
from benchmarks.speed.servers import Site, wait_for_quiet
from benchmarks.speed.suite import Suite
from benchmarks.speed.variations import fresh_messages
from spamd.labels import Label
from tests.support.maildirs import Maildir

MOVES = 10_000
MAILBOXES = 100
SENDERS = 8
IDLE_ROUNDS = 3
PATIENCE_SECONDS = 600


class Delay(Suite):
    rows = ("delay",)

    def delay(self):
        folder = self.corpus.taught_folder()
        files = self._fill_inboxes(folder / "mail")
        os.sync()  # or the kernel would write those files out while we measure
        requests = requests_for(Smtp, self.corpus.traffic)
        with Site(folder, maildir="mail/{domain}/{user}") as site:
            rate = send_all(Smtp, site.ports["smtp"], requests, REUSE) / 2
            wait_for_quiet(site.pid)
            direct = paced(site.hops["smtp"], requests, rate, lambda n: n < len(requests))
            idle = paced(
                site.ports["smtp"], requests, rate, lambda n: n < IDLE_ROUNDS * len(direct)
            )
            with Learning(site.daemon, files) as learning:
                busy = paced(site.ports["smtp"], requests, rate, learning.goes_on)
            site.check()
        shutil.rmtree(folder)
        (idle_median, idle_tail), (busy_median, busy_tail) = (
            added(idle, direct),
            added(busy, direct),
        )
        yield Reading("delay: half of the top rate", rate, "/s")
        # On a machine that is not quiet, even this has a long tail, and the rest mean little.
        bare_median, bare_tail = added(direct, [0])
        yield Reading(
            "delay: 99th percentile with no proxy", bare_tail, "ms", bare_median, "median"
        )
        yield Reading("delay: 99th percentile", idle_tail, "ms", idle_median, "median")
        yield Reading("delay: 99th percentile while learning", busy_tail, "ms", idle_tail, "idle")
        yield Reading("delay: median while learning", busy_median, "ms", idle_median, "idle")
        yield Reading(f"delay: time to learn {len(files):,} moves", learning.seconds, "s")

    def _fill_inboxes(self, root):
        """With unread spam, which teaches nothing until it is moved."""
        owners = range(self.corpus.scaled(MAILBOXES))
        boxes = [Maildir(root / f"example.org/user{n}", ".Junk") for n in owners]
        files = []
        for message, _ in fresh_messages(self.corpus, self.corpus.scaled(MOVES), Label.SPAM):
            box = boxes[len(files) % len(boxes)]
            files.append((box, box.put("", message, flags="")))
        return files


class Learning:
    """Moves the files to Junk, and follows the daemon's log until each has had its lesson."""

    def __init__(self, daemon, files):
        self._log_path, self._files = daemon.log_path, files
        self._learned = Event()
        self._follower = Thread(target=self._follow, daemon=True)

    def __enter__(self):
        self._start = time.monotonic()
        for box, file in self._files:
            box.move(file, ".Junk")
        self._follower.start()
        return self

    def __exit__(self, kind, *_):
        assert kind or self._learned.is_set(), "the daemon did not learn all the moves"

    def goes_on(self, sent):
        return sent < SENDERS or self._follower.is_alive()

    def _follow(self):
        lessons, text = 0, b""
        with self._log_path.open("rb") as log:
            while time.monotonic() < self._start + PATIENCE_SECONDS:
                lines, _, text = (text + log.read()).rpartition(b"\n")
                lessons += lines.count(b"label=spam")
                if lessons >= len(self._files):
                    self.seconds = time.monotonic() - self._start
                    self._learned.set()
                    return
                time.sleep(0.05)


def paced(port, requests, rate, goes_on):
    """Send at an even rate. Returns each message's seconds, counted from when it was due, so that
    a stall also counts against the messages that it held back.
    """
    numbers, seconds = count(), {}
    start = time.perf_counter() + 0.1  # time to connect

    def script():
        yield from Smtp.greeting
        for number in takewhile(goes_on, numbers):
            yield (due := start + number / rate)
            yield from requests[number % len(requests)]
            seconds[number] = time.perf_counter() - due
        yield from Smtp.goodbye

    converse(port, [script() for _ in range(SENDERS)], SENDERS)
    return seconds


def added(through, direct):
    """The median and 99th percentile, in ms, beyond each message's time straight to the hop."""
    extra = [(seconds - direct[n % len(direct)]) * 1000 for n, seconds in through.items()]
    return median(extra), quantiles(extra, n=100, method="inclusive")[-1]
