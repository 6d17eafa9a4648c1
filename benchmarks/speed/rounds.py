"""Sends the same mail round after round, and notes how much of each the host took away.

While the host of a virtual machine runs something else, mail waits, whatever the server does.
"""

import time
from typing import NamedTuple

from benchmarks import usage
from benchmarks.speed.clients import REUSE, Smtp, send_all
from benchmarks.speed.conversations import converse

SENDERS = 8
WRITE_BYTES = 2**16
# Of a core. At half of the top rate, mail is late for twice as long as a stall lasts. So 0.5% could
# be the whole of a 99th percentile.
QUIET = 0.0025


class Timing(NamedTuple):
    """Of one message. Time spent waiting for a free connection counts against the server."""

    seconds: float
    overslept: float  # by the client before that, though a connection was free


class Round:
    def __init__(self):
        self.timings = {}  # by the number of the message
        self.seconds = self.stolen_seconds = 0.0
        self._start = time.perf_counter(), usage.stolen_seconds()

    def end(self):
        self.seconds = time.perf_counter() - self._start[0]
        self.stolen_seconds = usage.stolen_seconds() - self._start[1]

    @property
    def stolen(self):
        return self.stolen_seconds / self.seconds


def quiet(rounds, least):
    """Those that the host left alone. If they are too few, the next quietest make up the number."""
    ranked = enumerate(sorted(rounds, key=lambda one: one.stolen))
    return [one for rank, one in ranked if rank < least or one.stolen <= QUIET]


def until_quiet(least, most):
    """A `goes_on` that wants so many quiet rounds, but gives up after `most` in all."""
    return lambda rounds: len(rounds) < most and len(quiet(rounds, 0)) < least


def flat_out(port, requests, goes_on):
    rounds = []
    while goes_on(rounds):
        rounds.append(Round())
        send_all(Smtp, port, requests, REUSE, SENDERS)
        rounds[-1].end()
    return rounds


def paced(port, requests, rate, goes_on):
    """Send at an even rate. `goes_on` is asked before each round."""
    rounds = []

    def timetable():
        due = time.perf_counter() + 0.1  # time to connect
        while goes_on(rounds):
            rounds.append(Round())
            for number in range(len(requests)):
                yield rounds[-1].timings, number, due
                due += 1 / rate
            rounds[-1].end()
            backlog = max(0, time.perf_counter() - due)
            due += min(backlog, rounds[-1].stolen_seconds)  # the most that is the host's doing

    def script(turns):
        yield from Smtp.greeting
        for timings, number, due in turns:
            begun = due
            if due > time.perf_counter():
                yield due
                begun = time.perf_counter()
            yield from requests[number]
            timings[number] = Timing(time.perf_counter() - begun, begun - due)
        yield from Smtp.goodbye

    converse(port, map(script, [timetable()] * SENDERS), SENDERS, most_bytes=WRITE_BYTES)
    return rounds
