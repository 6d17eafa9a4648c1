"""`spamd score` and `spamd learn`, start-up included."""

import subprocess
import sys
import time
from functools import cached_property
from statistics import median

from benchmarks import usage
from benchmarks.speed.bogofilter import Bogofilter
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
        numpy, scoring, learning = [], [], []
        config, importing = self._config, [sys.executable, "-c", "import numpy"]
        for message, label in fresh_messages(self.corpus, STARTS):
            numpy.append(wall_ms(subprocess.run, importing, check=True, capture_output=True))
            scoring.append(wall_ms(spamd, "score", "-", stdin=message, config=config))
            learning.append(
                wall_ms(spamd, "learn", f"--{label}", "-", stdin=message, config=config)
            )
        yield Reading("start: score one", median(scoring), "ms", median(numpy), "import numpy")
        yield Reading("start: learn one", median(learning), "ms", median(numpy), "import numpy")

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
