"""Whether scoring slows down as a site gains lessons and users."""

import time
from contextlib import closing
from functools import cached_property
from itertools import cycle, islice, repeat

from benchmarks import usage
from benchmarks.speed.clients import USER, Spamc, send_all
from benchmarks.speed.readings import Reading
from benchmarks.speed.servers import Site
from benchmarks.speed.suite import Suite
from benchmarks.speed.variations import varied_lessons
from spamd.engine.scorer import Scorer
from spamd.engine.trainer import Trainer
from spamd.labels import Label
from spamd.message.zones import read_zones
from spamd.settings import Settings
from spamd.store.names import user_key
from spamd.store.tables import TableFiles

LESSONS = 100_000
USERS = 10_000
BATCH = 4000
TEACHERS = 20
CORRECTIONS = 10  # for each of them
OPPOSITE = {Label.SPAM: Label.HAM, Label.HAM: Label.SPAM}


class Growth(Suite):
    rows = ("lessons", "users")

    def lessons(self):
        few = len(self.corpus.lessons)
        for how, way in self._ways():
            after, before = (way(site, repeat(USER)) for site in (self._old_site, self._new_site))
            title = f"lessons: {few + self._more_lessons:,}, {how}"
            yield Reading(title, after, "CPU µs", before, f"{few:,} lessons")

    def users(self):
        site = self._crowded_site
        for how, way in self._ways():
            many, one = way(site, self._rota), way(site, repeat(USER))
            title = f"users: {len(self._users):,} with tables, {how}"
            yield Reading(title, many, "CPU µs", one, "one, no table")
        owned = max(map(usage.private_bytes, site.daemon.pids("worker")))
        yield Reading("users: a worker's own memory", owned / 1e6, "MB")

    def _ways(self):
        return ("through spamc", self._in_daemon), ("in process", self._in_process)

    def _in_daemon(self, site, users):
        requests = list(map(Spamc.request, self.corpus.traffic, users))
        seconds = site.cpu_cost(lambda: send_all(Spamc, site.ports["spamc"], requests))
        return seconds / len(requests) * 1e6

    def _in_process(self, site, users):
        scorer, messages = Scorer(settings_of(site.daemon.folder)), self.corpus.traffic
        scorer.score(read_zones(messages[0]))  # maps and checks the site's table
        start = time.process_time()
        for message, user in zip(messages, users, strict=False):
            scorer.score(read_zones(message), user)
        return (time.process_time() - start) / len(messages) * 1e6

    @cached_property
    def _more_lessons(self):
        return max(1, self.corpus.scaled(LESSONS) - len(self.corpus.lessons))

    @cached_property
    def _users(self):
        return [f"user{n}@example.org" for n in range(self.corpus.scaled(USERS))]

    @cached_property
    def _rota(self):
        """Each turn goes on where the last one stopped."""
        return cycle(self._users)

    @cached_property
    def _new_site(self):
        return self.enter_context(Site(self.corpus.taught_folder()))

    @cached_property
    def _old_site(self):
        folder = self.corpus.taught_folder()
        teach(folder, islice(varied_lessons(self.corpus), self._more_lessons))
        return self.enter_context(Site(folder))

    @cached_property
    def _crowded_site(self):
        """A few users earn tables by disagreeing with the site, and the rest get copies. If all
        of them disagreed, the site would come round, and none would need a table.
        """
        folder, lessons = self.corpus.taught_folder(), varied_lessons(self.corpus)
        teachers = self._users[: self.corpus.scaled(TEACHERS)]
        corrections = (
            lesson._replace(user=user, label=OPPOSITE[lesson.label])
            for user in teachers
            for lesson in islice(lessons, CORRECTIONS)
        )
        teach(folder, corrections)
        files = TableFiles(folder / "state")
        tables = [table for user in teachers if (table := files.read_user(user_key(user)))]
        for user, table in zip(self._users, cycle(tables)):
            files.write_user(user_key(user), table)
        site = self.enter_context(Site(folder))
        assert all(files.read_user(user_key(user)) for user in self._users), "a table is missing"
        return site


def settings_of(folder):
    return Settings(state_dir=folder / "state")


def teach(folder, lessons):
    with closing(Trainer(settings_of(folder))) as trainer:
        while batch := list(islice(lessons, BATCH)):
            trainer.apply(batch)
