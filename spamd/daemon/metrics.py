"""The board, in the form that Prometheus reads."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from spamd import __version__
from spamd.daemon import board
from spamd.daemon.shared import Shared
from spamd.labels import Outcome

GAUGES = (
    ("learning_backlog", "Messages seen and not yet learned.", board.BACKLOG),
    ("workers", "Workers that take new connections.", board.ACCEPTING),
    ("store_up", "Whether the learner runs and can use the store.", board.STORE_UP),
)
COUNTERS = (
    ("process_deaths", "Workers and learners that died unbidden.", board.DEATHS),
    ("failed_reloads", "Reloads that kept the old config.", board.FAILED_RELOADS),
    ("lost_log_lines", "Lines that the log did not take.", board.LOST_LOG_LINES),
    ("lost_delivery_records", "Records that the store did not take.", board.LOST_DELIVERIES),
)


class Metrics(Collector):
    def __init__(self, shared: Shared) -> None:
        self._total = shared.board.total
        self._started = shared.started

    def collect(self) -> Iterator[Metric]:
        yield self._counter(
            "messages", "Messages scored.", ("interface", "verdict"), board.MESSAGES
        )
        unscored = {(cause,): column for cause, column in board.UNSCORED.items()}
        yield self._counter("unscored", "Messages passed on unscored.", ("cause",), unscored)
        yield self._delay()
        lessons = {
            (source, label or "none", outcome): column
            for (source, label, outcome), column in board.LESSONS.items()
            # A series must be there before its first count, for rate() to see that count.
            if self._total(column) or (label and outcome is Outcome.LEARNED)
        }
        yield self._counter("lessons", "Lessons.", ("source", "label", "outcome"), lessons)
        yield self._counter(
            "corrections",
            "Lessons in which a user gainsaid the verdict given at delivery.",
            ("verdict", "label"),
            board.CORRECTIONS,
        )
        for name, meaning, column in GAUGES:
            yield GaugeMetricFamily(f"spamd_{name}", meaning, self._total(column))
        for name, meaning, column in COUNTERS:
            yield CounterMetricFamily(f"spamd_{name}", meaning, self._total(column))
        yield GaugeMetricFamily("spamd_start_time_seconds", "When it started.", self._started)
        build = GaugeMetricFamily("spamd_build_info", "The release.", labels=["version"])
        build.add_metric([__version__], 1)
        yield build

    def _counter(
        self, name: str, meaning: str, labels: Sequence[str], columns: Mapping[Any, int]
    ) -> Metric:
        counter = CounterMetricFamily(f"spamd_{name}", meaning, labels=labels)
        for values, column in columns.items():
            counter.add_metric(list(map(str, values)), self._total(column))
        return counter

    def _delay(self) -> Metric:
        bounds = map(floatToGoString, board.DELAYS)
        counts = accumulate(map(self._total, board.DELAYS.values()))
        return HistogramMetricFamily(
            "spamd_delay_seconds",
            "The time from having a whole message to having its score.",
            buckets=list(zip(bounds, counts, strict=True)),
            sum_value=self._total(board.DELAY_SUM),
        )
