"""The engine over a ledger in memory: it starts empty, and touches no state."""

from collections.abc import Iterable

from spamd.engine.judge import Judge
from spamd.engine.learner import Learner
from spamd.engine.lesson import Lesson
from spamd.engine.recipe import Recipe
from spamd.engine.site import Site, empty_site
from spamd.labels import Outcome
from spamd.settings import Settings
from spamd.store.ledger import Ledger
from spamd.store.names import user_key
from spamd.store.published import Published
from spamd.store.sqlite import SQLite


class Sandbox(Judge):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._database = SQLite()
        self._database.prepare()
        site = empty_site(Recipe.of(settings), 0)
        self._learner = Learner(site, self._database, Ledger(self._database), settings.limits)

    def learn(self, lessons: Iterable[Lesson]) -> list[Outcome]:
        with self._database.transaction():
            return self._learner.learn(lessons)

    def _site(self) -> Site:
        return self._learner.site

    def _personal_table(self, user: str) -> bytes:
        return Published(self._database).user(user_key(user))
