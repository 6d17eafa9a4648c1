"""Trains the site's model on lessons, and takes them out again."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import partial

from spamd.engine.recipe import Summary
from spamd.engine.site import Site
from spamd.features.views import Views
from spamd.labels import Source
from spamd.models.blending import sample_of
from spamd.models.hinge import MISTAKE_GOAL, POOL, HingeTrainer, Support
from spamd.models.members import Weights
from spamd.store.database import Database
from spamd.store.fits import Fits
from spamd.store.ledger import Ledger
from spamd.store.records import LessonRecord

# Of earlier lessons, for each that falls inside the margin. A large rebuild saves time with fewer,
# and loses nothing: shuffled lessons come in no waves that would undo each other.
REVISITS, BULK_REVISITS = 12, 5
BULK_LESSONS = 1000

SAMPLES = 4000  # the latest ones fit the stacking
# With lessons of one class alone, all mail looks like that class. A few must not make it certain.
LESSONS_FOR_HALF_A_SAY = 4

# Stacking needs a fair sample of the mail. A user's moves are nearly all mistakes of ours, and
# what a user keeps is all ham, so neither is one. From the rest it takes a mistake only as right
# answers pay for it, which keeps a stream of corrections out, whatever way it comes.
FAIR_SOURCES = (Source.COMMAND, Source.TRAIN_DIR, Source.FILED)
CREDIT_FOR_RIGHT_ANSWER = 0.1
MAX_CREDIT = 4.0

# Training one lesson at a time goes astray on a long run of one label, as in `learn --spam` and
# then `learn --ham`. Such a run starts a rebuild in shuffled order. It must be a share of what is
# there, so that the cost of rebuilds stays in step with the ledger.
LOPSIDED_LESSONS = 8
LOPSIDED_SHARE_OF_LABEL = 1 / 4
LOPSIDED_SHARE_OF_ALL = 1 / 50


@dataclass(slots=True)
class Progress:
    turn: int = 0
    credit: float = MAX_CREDIT
    run: list[int] = field(default_factory=lambda: [0, 0])  # the latest lessons, all ham or spam
    shuffled: int = 0  # the last lesson of the last rebuild; later ones were trained in order
    # If a batch set that rebuild off: the last lesson before the batch, and `shuffled` till then.
    before_shuffle: list[int] | None = None
    forgotten: int = 0  # lessons of this batch, which may have left a trace
    earliest_forgotten: int = 0


def summed_site(summary: Summary, ledger: Ledger, fits: Fits) -> Site:
    """The very tables that training left, added up again from the ledger."""
    site = Site(summary)
    coefficients = [fits.coefficients(number) for number in range(len(site.members))]
    for record, zones in ledger.read(ledger.after(0)):
        views = Views(zones)
        readings = site.read(views)
        _count(site, record, views, readings, 1)
        for member, reading, known in zip(site.members, readings, coefficients, strict=True):
            if isinstance(member, Weights) and record.id in known:
                member.shift(reading, record.spam, known[record.id])
    return site


class Fitting:
    """A site in memory and what its training needs. It stays in step with the database."""

    def __init__(self, site: Site, database: Database, ledger: Ledger) -> None:
        self.site = site
        self._database = database
        self._ledger = ledger
        self._fits = Fits(database)
        self.progress = Progress(**json.loads(database.fact("progress") or "{}"))
        self._samples: bytes | None = None
        self._new_samples: list[tuple[int, int, bytes]] = []
        self._trainers = {
            number: HingeTrainer(
                member,
                site.summary.lessons,
                self._fits.latest_supports(number, POOL),
                partial(self._reading, number),
            )
            for number, member in enumerate(site.members)
            if isinstance(member, Weights)
        }

    def is_lopsided_after(self, coming: Iterable[LessonRecord]) -> bool:
        run, lessons = self.progress.run, self._ledger.accounts.everyone.counted
        for record in coming:
            run = _extended(run, record)
        least = max(LOPSIDED_LESSONS, sum(lessons) * LOPSIDED_SHARE_OF_ALL)
        return all(lessons) and any(
            length >= max(least, total * LOPSIDED_SHARE_OF_LABEL)
            for length, total in zip(run, lessons, strict=True)
        )

    def train(self, record: LessonRecord, views: Views) -> None:
        if not record.influence:
            return
        site, progress = self.site, self.progress
        progress.turn += 1
        progress.run = _extended(progress.run, record)
        readings = site.read(views)
        scores = site.scores(readings)
        right = (sum(scores) > 0) == record.spam
        if record.counted and record.source in FAIR_SOURCES and all(site.summary.lessons):
            self._sample(record, scores, right)
        goal = 1 if right else MISTAKE_GOAL
        revisits = BULK_REVISITS if max(record.id, BULK_LESSONS) <= progress.shuffled else REVISITS
        for number, trainer in self._trainers.items():
            if (scores[number] if record.spam else -scores[number]) >= goal:
                continue
            support = Support(record.id, record.spam, record.influence, progress.turn, goal)
            support.reading = readings[number]
            trainer.learn(support, int.from_bytes(record.digest[-4:]), revisits)
        _count(site, record, views, readings, 1)
        site.summary.lessons[record.spam] += record.counted

    def untrain(self, record: LessonRecord) -> None:
        """Call it while the ledger still holds the lesson.

        For the latest lessons it is exact. Of an earlier one, the counts and its own weights go,
        but not the way that it steered the training after it.
        """
        [(_, zones)] = self._ledger.read([record.id])
        views = Views(zones)
        _count(self.site, record, views, self.site.read(views), -1)
        self.site.summary.lessons[record.spam] -= record.counted
        for number, trainer in self._trainers.items():
            self._withdraw(number, trainer, record.id)
        self.flush()
        self._fits.remove(record.id)
        self._samples = None
        self.progress.run[record.spam] = max(self.progress.run[record.spam] - record.counted, 0)

    def flush(self) -> None:
        for number, trainer in self._trainers.items():
            if trainer.changed:
                self._fits.save_supports(number, trainer.changed.values())
                trainer.changed = {}
        if self._new_samples:
            self._fits.add_samples(self._new_samples)
            if self._samples is not None:
                added = [row[-1] for row in self._new_samples]
                self._samples = b"".join([self._samples, *added])[-SAMPLES * len(added[0]) :]
            self._new_samples = []

    def save(self) -> None:
        """Fit the stacking, and give the site its next generation."""
        self.flush()
        if self._samples is None:
            self._samples = self._fits.latest_samples(SAMPLES)
        old = self.site.summary
        experts = old.recipe.fit_experts(self._samples, old.experts)
        if not all(old.lessons):
            share = sum(old.lessons) / (sum(old.lessons) + LESSONS_FOR_HALF_A_SAY)
            experts = [expert.weakened(share) for expert in experts]
        self.site.summary = old._replace(experts=experts).renewed(old.generation)
        self._database.set_fact("site", self.site.summary.to_json())
        self._database.set_fact("progress", json.dumps(asdict(self.progress)))

    def _sample(self, record: LessonRecord, scores: list[float], right: bool) -> None:
        progress = self.progress
        if right:
            progress.credit = min(progress.credit + CREDIT_FOR_RIGHT_ANSWER, MAX_CREDIT)
        elif progress.credit >= 1:
            progress.credit -= 1
        else:
            return
        self._new_samples.append((record.id, progress.turn, sample_of(scores, record.spam)))

    def _withdraw(self, number: int, trainer: HingeTrainer, lesson_id: int) -> None:
        pooled = {support.id: support for support in trainer.pool}
        support = pooled.get(lesson_id) or self._fits.support(number, lesson_id)
        if support is None:
            return
        trainer.shift(support, -support.coefficient)
        if lesson_id in pooled:  # later training has long since built on what an old lesson did
            effects = support.side_effects
            for other_id, change in zip(effects[::2], effects[1::2], strict=True):
                if other := pooled.get(other_id) or self._fits.support(number, other_id):
                    trainer.shift(other, -change)
            trainer.pool.remove(support)

    def _reading(self, number: int, lesson_id: int) -> bytes:
        [(_, zones)] = self._ledger.read([lesson_id])
        spec = self.site.summary.recipe.models[number]
        return self.site.members[number].read(Views(zones).sequences(spec.unit, spec.zone))


def _count(
    site: Site, record: LessonRecord, views: Views, readings: list[bytes], amount: int
) -> None:
    if record.counted:
        site.vocabulary.count(site.read_vocabulary(views), record.spam, amount)
        for member, reading in zip(site.members, readings, strict=True):
            member.count(reading, record.spam, amount)


def _extended(run: list[int], record: LessonRecord) -> list[int]:
    if not record.counted:
        return run
    return [0, run[1] + 1] if record.spam else [run[0] + 1, 0]
