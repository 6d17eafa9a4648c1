"""Scores with the published tables. It needs no database, and sees a new table at once."""

from contextlib import closing, suppress

from spamd.engine.judge import Judge
from spamd.engine.recipe import Recipe, Summary
from spamd.engine.site import Site, empty_site
from spamd.errors import StoreError, UnavailableError
from spamd.labels import SITE
from spamd.settings import Settings
from spamd.store.names import has_ledger, user_key
from spamd.store.tables import DamagedTableError, TableFiles, Version


class Scorer(Judge):
    """It uses the models that the tables were made for, so mail is scored during a rebuild."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._files = TableFiles(settings.state_dir)
        self._mapped: Site | None = None
        self._version: Version | None = None
        self._damage: tuple[Version, str] | None = None

    def is_current(self, user: str) -> bool:
        """Whether the tables are there, whole, and made for the config's models."""
        try:
            table = self._table_of(user)
            recipe = self._site().summary.recipe
        except DamagedTableError:
            return False
        return (
            self._version is not None
            and recipe == Recipe.of(self._settings)
            and (bool(table) or user == SITE or not self._ledger_has_table(user))
        )

    def snapshot(self, user: str) -> Judge:
        """This user's tables as they are now, which spares a batch a look for each message."""
        return _Snapshot(self._settings, self._site(), {user: self._table_of(user)})

    def _ledger_has_table(self, user: str) -> bool:
        from spamd.store.database import open_database
        from spamd.store.published import Published

        if self._settings.database or not has_ledger(self._settings):
            return False  # with PostgreSQL, a command always catches up
        with suppress(StoreError), closing(open_database(self._settings)) as database:
            return bool(Published(database).user(user_key(user)))
        return False  # one who may only read the state folder can still score

    def _site(self) -> Site:
        version = self._files.site_version()
        if version is None:
            self._mapped = self._mapped or empty_site(Recipe.of(self._settings), 0)
        elif self._mapped is None or version != self._version:
            self._mapped = self._map(version)
            self._version = version
        return self._mapped

    def _map(self, version: Version) -> Site:
        if self._damage and self._damage[0] == version:
            raise DamagedTableError(self._damage[1])
        # Checking every byte would hold up mail after each lesson. It is spared only for a file
        # that the writer has just put in place of one that we had checked.
        replaced = self._version and self._version.inode != version.inode and not self._damage
        try:
            contents = self._files.map_site(verify=not replaced)
            summary = Summary.from_json(contents.summary)
            if summary.recipe.features != Recipe.of(self._settings).features:
                raise DamagedTableError("the site's table is another release's; it needs a rebuild")
        except DamagedTableError as error:
            self._damage = version, str(error)
            raise
        self._damage = None
        return Site(summary, contents.body)

    def _personal_table(self, user: str) -> bytes:
        try:
            return self._files.read_user(user_key(user))
        except DamagedTableError:
            self._files.raise_alarm()
            raise


class _Snapshot(Judge):
    def __init__(self, settings: Settings, site: Site, tables: dict[str, bytes]) -> None:
        super().__init__(settings)
        self._held_site, self._tables = site, tables

    def _site(self) -> Site:
        return self._held_site

    def _personal_table(self, user: str) -> bytes:
        return self._tables[user]


def open_scorer(settings: Settings, user: str = SITE) -> Scorer:
    """A scorer for a command, which cannot count on a daemon to keep the tables current."""
    scorer = Scorer(settings)
    current = scorer.is_current(user)
    if settings.database or (not current and has_ledger(settings)):
        from spamd.engine.trainer import Trainer

        tolerated: tuple[type[StoreError], ...] = (UnavailableError,) if current else ()
        with suppress(*tolerated), closing(Trainer(settings)) as trainer:
            trainer.refresh()
    return scorer
