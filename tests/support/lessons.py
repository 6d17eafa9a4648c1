"""Lessons and sandboxes for tests of the engine."""

import time

from spamd.engine.lesson import Lesson
from spamd.engine.sandbox import Sandbox
from spamd.labels import SITE, Label, Source
from spamd.message.zones import read_zones
from spamd.settings import settings_from
from tests.support import mail

ANA, BO = "ana@example.org", "bo@example.org"


def lesson(message, label, user=SITE, source=Source.COMMAND, when=None):
    return Lesson.of(message, label and Label(label), user, source, when)


def both_labels(count, user=SITE, start=0):
    """`count` made-up lessons of each label, in turn."""
    makers = {"ham": mail.ham, "spam": mail.spam}
    numbers = range(start, start + count)
    return [lesson(make(n), label, user) for n in numbers for label, make in makers.items()]


def again(lessons, **changes):
    """The same lessons, given now."""
    return [each._replace(time=time.time(), **changes) for each in lessons]


def flipped(lessons, user):
    other = {Label.HAM: Label.SPAM, Label.SPAM: Label.HAM}
    return [again([each], user=user, label=other[each.label])[0] for each in lessons]


def sandbox(lessons=(), **keys):
    box = Sandbox(settings_from(keys))
    box.learn(lessons)
    return box


def score(judge, message, user=SITE):
    return judge.score(read_zones(message), user)


def verdicts(judge, lessons, user=SITE):
    return [judge.score(each.zones, user).verdict for each in lessons]


def share(judge, lessons, verdict, user=SITE):
    return verdicts(judge, lessons, user).count(verdict) / len(lessons)


def errors(judge, lessons, user=SITE):
    return sum(
        (judge.score(each.zones, user).log_odds > 0) != (each.label is Label.SPAM)
        for each in lessons
    )


def of_label(lessons, label):
    return [each for each in lessons if each.label == label]
