"""Turns lessons into rows of the ledger, a trained site and personal tables."""

import time
from collections.abc import Callable, Iterable
from functools import cache

from spamd.engine import influence, personal, streaks
from spamd.engine.fitting import Fitting
from spamd.engine.lesson import Lesson
from spamd.engine.recipe import Recipe
from spamd.engine.site import Site, empty_site
from spamd.features.views import Views
from spamd.labels import SITE, Label, Outcome
from spamd.message.zones import Zones
from spamd.settings import Limits
from spamd.store.database import Database
from spamd.store.fits import Fits
from spamd.store.ledger import Ledger
from spamd.store.names import user_key
from spamd.store.published import Published
from spamd.store.records import LessonRecord

# In a larger ledger one lesson steers little, and training again would take many seconds.
RETRACED_LESSONS = 10_000
RETRACED_SHARE = 1 / 50  # of a ledger of any size, forgotten at once
_FLUSH_LESSONS = 5000

Tracker = Callable[[list[int]], Iterable[int]]
"""Passes on the ids of the lessons in a rebuild, and may show how far it has come."""


class Learner:
    """Every method runs inside a transaction. If that fails, the learner must be dropped."""

    def __init__(
        self, site: Site, database: Database, ledger: Ledger, limits: Limits, track: Tracker = iter
    ) -> None:
        self._track = track
        self._database = database
        self._ledger = ledger
        self._limits = limits
        self._fitting = Fitting(site, database, ledger)
        self._last_id = int(database.fact("last lesson") or 0)
        # Not their views, which grow to over ten times the size once they are read.
        self._untrained: dict[int, tuple[LessonRecord, Zones]] = {}
        self._teachers: set[str] = set()
        self._histories: dict[str, list[float]] = {}

    @property
    def site(self) -> Site:
        return self._fitting.site

    def learn(self, lessons: Iterable[Lesson], *, more: bool = False) -> list[Outcome]:
        """With `more`, any rebuild waits for the call that ends the batch."""
        last_id = self._last_id
        outcomes = [self._take(lesson) for lesson in lessons]
        self._histories = {}
        for user in list(self._teachers):
            self._expire(user, self._limits.user_lessons, self._limits.user_bytes)
        self._expire(None, self._limits.site_lessons, self._limits.site_bytes)
        untrained, self._untrained = self._untrained.values(), {}
        if not more and self._fitting.is_lopsided_after(record for record, _ in untrained):
            before = [last_id, self._fitting.progress.shuffled] if untrained else None
            self.rebuild(self.site.summary.recipe, before)
        elif not more and self._must_retrace():
            self._retrace()
        elif self._teachers:
            for record, zones in untrained:
                self._fitting.train(record, Views(zones))
            self._save()
        self._ledger.accounts.drop()
        return outcomes

    def erase(self, user: str) -> int:
        erased = 0
        for record, _ in self._ledger.excerpts(user):
            self._forget(record)
            erased += 1
        self._ledger.erase_traces(user, time.time())
        self._teachers.add(user)
        self.learn(())
        return erased

    def rebuild(self, recipe: Recipe, before_shuffle: list[int] | None = None) -> None:
        """Train the site and every personal table from nothing."""
        self._teachers.update(totals.user for totals in self._ledger.totals())
        self._retrain(recipe, self._last_id, before_shuffle)

    def _retrain(self, recipe: Recipe, shuffled: int, before_shuffle: list[int] | None) -> None:
        """Train on the ids up to `shuffled` in shuffled order, then on the rest as they came."""
        Fits(self._database).clear()
        self._database.set_fact("progress", "{}")
        site = empty_site(recipe, self.site.summary.generation)
        self._fitting = fitting = Fitting(site, self._database, self._ledger)
        fitting.progress.shuffled, fitting.progress.before_shuffle = shuffled, before_shuffle
        ids = self._ledger.shuffled(up_to=shuffled) + self._ledger.after(shuffled)
        for number, (record, zones) in enumerate(self._ledger.read(self._track(ids)), 1):
            fitting.train(record, Views(zones))
            if record.id <= shuffled:
                fitting.progress.run = [0, 0]
            if number % _FLUSH_LESSONS == 0:
                fitting.flush()
        self._save()

    def _must_retrace(self) -> bool:
        """Whether forgotten lessons steered later training, which is worth repeating."""
        progress, lessons = self._fitting.progress, sum(self._ledger.accounts.everyone.lessons)
        forgotten, progress.forgotten = progress.forgotten, 0
        earliest = progress.earliest_forgotten
        return (
            forgotten > 0
            and (lessons <= RETRACED_LESSONS or forgotten >= lessons * RETRACED_SHARE)
            and (earliest <= progress.shuffled or bool(self._ledger.after(earliest)))
        )

    def _retrace(self) -> None:
        """Train as if the forgotten lessons had never come, nor the rebuild that they set off."""
        shuffled, before = self._fitting.progress.shuffled, self._fitting.progress.before_shuffle
        if before and all(number > shuffled for number in self._ledger.after(before[0])):
            shuffled, before = before[1], None
        self._retrain(self.site.summary.recipe, shuffled, before)

    def _take(self, lesson: Lesson) -> Outcome:
        user, digest, _, label, source, when, _ = lesson
        known = self._ledger.find(user, digest)
        if label is None:
            self._ledger.mark_forgotten(user, digest, when)
        if self._is_outranked(lesson, known):
            return Outcome.KNOWN if known and known.label is label else Outcome.OUTRANKED
        if known and known.label is label:
            if source.explicit:
                self._ledger.confirm(known, source, when)
            return Outcome.KNOWN
        if label is None:
            if known:
                self._forget(known)
            return Outcome.FORGOTTEN if known else Outcome.UNKNOWN
        if known:
            self._remove(known)
        self._add(lesson, label)
        return Outcome.RELABELLED if known else Outcome.LEARNED

    def _is_outranked(self, lesson: Lesson, known: LessonRecord | None) -> bool:
        """The latest explicit act wins, and no inferred lesson beats one."""
        if known:
            acted = known.time if known.source.explicit else None
        elif lesson.label is None:
            return False
        else:
            erased = self._ledger.accounts.of(lesson.user).erased
            if erased is not None and lesson.time < erased:
                return True
            acted = self._ledger.forgotten_at(lesson.user, lesson.digest)
        return acted is not None and (not lesson.source.explicit or lesson.time < acted)

    def _add(self, lesson: Lesson, label: Label) -> None:
        views = Views(lesson.zones)
        surprise, sway = self._standing(lesson.user, label is Label.SPAM, views)
        self._last_id += 1
        user, digest, _, _, source, when, zones = lesson
        record = LessonRecord(user, self._last_id, digest, label, source, when, surprise, sway)
        self._ledger.add(record, zones, views.origin.key if views.origin else 0)
        self._untrained[record.id] = record, zones
        self._teachers.add(user)

    def _standing(self, user: str, spam: bool, views: Views) -> tuple[float, float]:
        """How much a lesson surprises the site, and how far it may move it."""
        site, accounts = self.site, self._ledger.accounts
        if user == SITE or not site.is_ready:
            return 0, 1
        log_odds = site.log_odds(site.read(views))
        surprise = -log_odds if spam else log_odds
        if influence.owns_the_site(accounts.of(user), accounts.everyone):
            return surprise, 1
        if user not in self._histories:
            since = time.time() - influence.HISTORY_SECONDS
            self._histories[user] = self._ledger.surprises(user, since, influence.HISTORY)
        history, taught = self._histories[user], site.origin_counts(views)
        self._histories[user] = [surprise, *history[: influence.HISTORY - 1]]
        return surprise, influence.influence(surprise, taught[not spam] > taught[spam], history)

    def _forget(self, record: LessonRecord) -> None:
        self._remove(record)
        if record.influence:
            progress = self._fitting.progress
            if not progress.forgotten or record.id < progress.earliest_forgotten:
                progress.earliest_forgotten = record.id
            progress.forgotten += 1

    def _remove(self, record: LessonRecord) -> None:
        if self._untrained.pop(record.id, None) is None:
            self._fitting.untrain(record)
        self._ledger.remove(record)
        self._teachers.add(record.user)

    def _expire(self, user: str | None, lessons: int, size: int) -> None:
        """The oldest go first, of the commoner label: a flood of ham must not oust the spam."""
        if user == SITE:
            return
        accounts = self._ledger.accounts
        account = accounts.everyone if user is None else accounts.of(user)
        while sum(account.lessons) > lessons or account.size > size:
            ham, spam = account.lessons
            oldest = self._ledger.oldest(user, Label.SPAM if spam > ham else Label.HAM)
            self._remove(oldest)

    def _save(self) -> None:
        self._fitting.save()
        published = Published(self._database)
        open_networks = cache(self._open_networks)
        for user in self._teachers - {SITE}:
            table = personal.fit_personal(self.site, self._ledger, user, open_networks)
            if table != published.user(user_key(user)):
                published.put_user(user_key(user), self.site.summary.generation, table)
        self._teachers = set()
        self._ledger.accounts.save()
        self._database.set_fact("last lesson", str(self._last_id))

    def _open_networks(self) -> set[bytes]:
        spam = self._ledger.latest_headers(Label.SPAM, streaks.SPAM_SAMPLE)
        return streaks.open_networks_in(spam)
