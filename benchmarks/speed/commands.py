"""`spamd score` and `spamd learn`, start-up included."""

import subprocess
import sys
import time
from collections import defaultdict
from functools import cached_property
from statistics import median

from benchmarks import usage
from benchmarks.speed.bogofilter import Bogofilter
from benchmarks.speed.clients import USER
from benchmarks.speed.readings import Reading
from benchmarks.speed.suite import Suite
from benchmarks.speed.variations import fresh_messages
from tests.support.programs import spamd

STARTS = 7


class Commands(Suite):
    rows = ("score", "learn", "start")

    def score(self):
        corpus, config, peer = self.corpus, self._config, self._bogofilter
        ours = command_cost(spamd, "score", corpus.everything, config=config)
        theirs = command_cost(peer.score, corpus.files)
        count = len(corpus.files)
        yield Reading("score: all files", count / ours, "/CPU-s", count / theirs, "bogofilter")

    def learn(self):
        corpus, peer = self.corpus, Bogofilter(self.corpus.new_folder())
        ours = command_cost(corpus.teach, corpus.new_folder())
        theirs = command_cost(peer.learn, corpus.lessons)
        count = len(corpus.lessons)
        title = f"learn: {count:,} files, from empty"
        yield Reading(title, count / ours, "/CPU-s", count / theirs, "bogofilter")

    def start(self):
        numpy, times = [], defaultdict(list)
        config, importing = self._config, [sys.executable, "-c", "import numpy"]
        for message, label in fresh_messages(self.corpus, STARTS):
            numpy.append(wall_ms(subprocess.run, importing, check=True, capture_output=True))
            for title, command in {
                "score one": ["score"],
                "score one for a user": ["score", "--user", "bo@example.org"],
                "learn one": ["learn", f"--{label}"],
                "learn one for a user": ["learn", f"--{label}", "--user", USER],
            }.items():
                times[title].append(wall_ms(spamd, *command, "-", stdin=message, config=config))
        for title, ours in times.items():
            yield Reading(f"start: {title}", median(ours), "ms", median(numpy), "import numpy")

    @cached_property
    def _config(self):
        return self.corpus.taught_folder() / "spamd.yaml"

    @cached_property
    def _bogofilter(self):
        peer = Bogofilter(self.corpus.new_folder())
        peer.learn(self.corpus.lessons)
        return peer


def command_cost(run, *arguments, **options):
    before = usage.finished_cpu_seconds()
    run(*arguments, **options)
    return usage.finished_cpu_seconds() - before


def wall_ms(run, *arguments, **options):
    start = time.perf_counter()
    run(*arguments, **options)
    return (time.perf_counter() - start) * 1000
