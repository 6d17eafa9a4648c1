import argparse
import os
import signal
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest

from benchmarks import speed
from benchmarks.speed import readings
from benchmarks.speed.commands import Commands
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.delay import Delay
from benchmarks.speed.growth import Growth
from benchmarks.speed.interfaces import Interfaces
from benchmarks.speed.memory import Memory
from benchmarks.speed.sizing import Sizing
from spamd.errors import SpamdError

SUITES = (Commands, Interfaces, Delay, Memory, Growth, Sizing)
ROWS = [row for suite in SUITES for row in suite.rows]


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    for source in options.corpora:
        with tempfile.TemporaryDirectory(prefix="spamd-speed-") as name:
            corpus = Corpus(source, Path(name), options.messages, options.scale)
            print(f"{source}: {corpus}; {options.runs} runs on {os.cpu_count()} cores")
            print(readings.HEADING, flush=True)
            for kind in SUITES:
                if rows := [row for row in kind.rows if row in (options.only or ROWS)]:
                    with kind(corpus) as suite:
                        measure(suite, rows, options.runs)


def parse_options():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=speed.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("corpora", metavar="CORPUS", type=Path, nargs="+")
    add("--runs", type=positive(int), default=5)
    add("--only", metavar="ROW", action="append", choices=ROWS, help=", ".join(ROWS))
    add("--messages", type=positive(int), default=2000, help="sent to a daemon in each turn")
    add("--scale", type=positive(float), default=1, help="shrinks the made-up loads, for a trial")
    return parser.parse_args()


def positive(kind):
    def positive_number(text):
        if kind(text) <= 0:
            raise ValueError(text)
        return kind(text)

    return positive_number


def measure(suite, rows, runs):
    series = defaultdict(list)
    try:
        for _ in range(runs):
            for reading in one_run(suite, rows):
                series[reading.title].append(reading)
    finally:  # an interrupt or a failure keeps what has been measured
        for repeats in series.values():
            print(readings.line(repeats))
        print(f"  (load average {os.getloadavg()[0]:.1f})", flush=True)


def one_run(suite, rows):
    """A row that lacks a program is taken out of `rows`."""
    suite.start_run()
    for row in list(rows):
        try:
            yield from getattr(suite, row)()
        except pytest.skip.Exception as missing:
            print(f"{row}: left out, since it {missing}")
            rows.remove(row)


if __name__ == "__main__":
    try:
        main()
    except (SpamdError, FileNotFoundError) as error:
        sys.exit(f"benchmarks.speed: {error}")
