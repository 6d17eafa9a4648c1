"""Replays labelled mail through an engine that starts empty: score first, then learn."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from spamd.engine.lesson import Lesson
from spamd.engine.sandbox import Sandbox
from spamd.labels import SITE, Label, Score, Source
from spamd.reports.heading import Heading
from spamd.reports.other_filters import other_scores
from spamd.settings import Settings

WARM_UP = 1000


class Feedback(StrEnum):
    ALL = "all"
    ERRORS = "errors"  # after the warm-up only mistakes are labelled, as real users do it


class Trial(NamedTuple):
    """One message, and the score that it got before the engine knew its label."""

    path: str
    label: Label
    score: Score
    learned: bool
    mistake: Heading | None  # set if the score was on the wrong side of 0.5
    others: dict[str, float]  # other filters' scores


def replay(
    settings: Settings, mail: Iterable[tuple[str, Label, bytes]], feedback: Feedback
) -> Iterator[Trial]:
    sandbox = Sandbox(settings)
    for number, (path, label, message) in enumerate(mail):
        lesson = Lesson.of(message, label, SITE, Source.COMMAND)
        score = sandbox.score(lesson.zones)
        wrong = (score.log_odds > 0) != (label is Label.SPAM)
        learned = feedback is Feedback.ALL or number < WARM_UP or wrong
        if learned:
            sandbox.learn([lesson])
        mistake = Heading.of(message) if wrong else None
        yield Trial(path, label, score, learned, mistake, other_scores(message))
