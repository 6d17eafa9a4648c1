"""What has happened to one stored message: its verdict at delivery, and any lesson since."""

from typing import Any, NamedTuple

from spamd.labels import SITE, Source, Verdict
from spamd.message.inert import inert
from spamd.reports.wording import chance, moment
from spamd.store.deliveries import Delivery
from spamd.store.records import LessonRecord

REASONS = {
    Source.COMMAND: "by a command",
    Source.TRAIN_DIR: "from the training folder",
    Source.MOVE: "because the user moved it",
    Source.FILED: "from the folder it was found in",
    Source.KEPT: "because the user kept it",
}


class History(NamedTuple):
    folders: list[str]
    path: str
    delivery: Delivery | None
    stamp: Verdict | None  # what its own field says, which outlasts the delivery record
    lessons: list[LessonRecord]  # the user's and the site's

    def facts(self) -> list[tuple[str, str]]:
        lessons = [
            f"{lesson.label.capitalize()}{' for the site' if lesson.user == SITE else ''}, "
            f"on {moment(lesson.time)}, {REASONS[lesson.source]}"
            for lesson in self.lessons
        ]
        return [
            ("Folder", inert(", ".join(self.folders))),
            ("Delivered", self._delivered()),
            ("Learned", "\n".join(lessons) or "No lesson"),
        ]

    def _delivered(self) -> str:
        if self.delivery:
            verdict, probability, _ = self.delivery.score
            when = moment(self.delivery.time)
            return f"As {verdict} ({chance(probability)} chance of spam), on {when}"
        if self.stamp:
            return f"As {self.stamp}, says its X-Spam-Verdict field; spamd holds no record of it"
        return "No verdict on record: spamd did not score it, or too long ago"

    def as_json(self) -> dict[str, Any]:
        delivery = self.delivery and {**self.delivery.score._asdict(), "time": self.delivery.time}
        return {
            "folders": self.folders,
            "delivery": delivery,
            "stamped_verdict": self.stamp,
            "lessons": [
                {
                    "user": lesson.user or None,
                    "label": lesson.label,
                    "source": lesson.source,
                    "time": lesson.time,
                }
                for lesson in self.lessons
            ],
        }
