"""The writer: learns under the database's lock, and keeps this machine's table files current.

Any process with access to the store may be the writer, and none has to hand over to the next:
each begins by catching up with the ledger. Files are replaced before the commit, inside the
lock. A crash between the two leaves a stamp that the ledger does not know, which the next
writer mends.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from spamd.engine.fitting import summed_site
from spamd.engine.learner import Learner, Tracker
from spamd.engine.lesson import Lesson
from spamd.engine.recipe import Recipe, Summary
from spamd.engine.site import Site, empty_site
from spamd.errors import StoreError
from spamd.labels import Outcome
from spamd.settings import Settings
from spamd.store.backups import copy_ledger, count_lessons, write_backup
from spamd.store.database import Database, open_database
from spamd.store.deliveries import Deliveries
from spamd.store.files import make_state_folder
from spamd.store.fits import Fits
from spamd.store.ledger import Ledger
from spamd.store.names import REPLACED_FILE
from spamd.store.published import Published
from spamd.store.tables import Contents, DamagedTableError, TableFiles, Version

_EVERY_TABLE = -1  # a generation before the first


class Trainer:
    def __init__(self, settings: Settings, track: Tracker = iter) -> None:
        self.database = open_database(settings)
        self.ledger = Ledger(self.database)
        self.deliveries = Deliveries(self.database, settings.limits.delivery_days)
        self._settings = settings
        self._track = track
        self._published = Published(self.database)
        self._files = TableFiles(settings.state_dir)
        self._replaced = settings.state_dir / REPLACED_FILE
        self._learner: Learner | None = None
        self._file_version: Version | None = None
        # The config's models are imposed once. After that we follow the ledger, or two
        # processes with different configs would rebuild in turn for ever.
        self._wanted: Recipe | None = Recipe.of(settings)

    def apply(self, lessons: Iterable[Lesson], *, more: bool = False) -> list[Outcome]:
        """Durable and published on return. `more` says that a batch goes on in another call."""
        with self._writing() as learner:
            return learner.learn(lessons, more=more)

    def refresh(self) -> None:
        """Catch up with other writers and the config, and mend damaged tables."""
        if self._learner is None and self._published.has_users_beyond(self._files.user_names()):
            self._files.raise_alarm()  # a reader takes a lost table for a user who has none
        if not self._is_current():
            with self._writing():
                pass

    def rebuild(self) -> None:
        self._wanted = None
        with self._writing(needs_tables=False) as learner:
            learner.rebuild(Recipe.of(self._settings))

    def erase(self, user: str) -> int:
        with self._writing() as learner:
            self.deliveries.erase(user)
            erased = learner.erase(user)
        self._replaced.unlink(missing_ok=True)
        self.database.scrub()
        return erased

    def restore(self, backup: Database) -> int:
        """Take the backup's rows in place of ours. Returns how many lessons were set aside."""
        with self._transaction():
            replaced = count_lessons(self.database)
            if replaced:
                make_state_folder(self._settings.state_dir)
                write_backup(self.database, self._replaced)
            generation = self._stored_summary().generation
            copy_ledger(backup, self.database)
            summary = self._stored_summary()
            summary = summary.renewed(max(generation, summary.generation))
            self.database.set_fact("site", summary.to_json())
            self.database.set_fact("restored", str(summary.generation))
            self._learner, self._wanted = None, Recipe.of(self._settings)
            self._publish(self._caught_up(needs_tables=True).site, _EVERY_TABLE)
        return replaced

    def close(self) -> None:
        self.database.close()

    def _is_current(self) -> bool:
        return (
            self._learner is not None
            and self.database.fact("site") == self._learner.site.summary.to_json()
            and self._files.site_version() == self._file_version
            and not self._files.alarm_is_raised()
        )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self.database.transaction():
                yield
            self._wanted = None
        except BaseException:
            self._learner = None
            self.ledger.accounts.drop()
            raise

    @contextmanager
    def _writing(self, *, needs_tables: bool = True) -> Iterator[Learner]:
        with self._transaction():
            learner = self._caught_up(needs_tables)
            before = learner.site.summary
            yield learner
            if learner.site.summary.stamp != before.stamp:
                self._publish(learner.site, before.generation if needs_tables else _EVERY_TABLE)

    def _caught_up(self, needs_tables: bool) -> Learner:
        if self._learner and self._is_current():
            return self._learner
        summary, ours = self._stored_summary(), Recipe.of(self._settings)
        if summary.recipe.features > ours.features:
            raise StoreError(
                f"{self.database.name} was trained by a newer release; upgrade spamd here too"
            )
        wanted = self._wanted or summary.recipe._replace(features=ours.features)
        if needs_tables and summary.stamp and summary.recipe == wanted:
            self._learner = self._learner_of(self._fetched(summary))
        else:
            self._learner = self._learner_of(empty_site(ours, summary.generation))
            if needs_tables:
                self._learner.rebuild(ours)
                self._publish(self._learner.site, _EVERY_TABLE)
        return self._learner

    def _stored_summary(self) -> Summary:
        stored = self.database.fact("site")
        return Summary.from_json(stored) if stored else Summary.empty(Recipe.of(self._settings), 0)

    def _learner_of(self, site: Site) -> Learner:
        return Learner(site, self.database, self.ledger, self._settings.limits, self._track)

    def _fetched(self, summary: Summary) -> Site:
        """The ledger's site: from our file, from another node, or else added up again."""
        alarmed = self._files.alarm_is_raised()
        in_file: Contents | None = None
        with suppress(DamagedTableError):
            in_file = self._files.map_site() if self._files.site_version() else None
        if site := _site_in(in_file, summary):
            self._file_version = self._files.site_version()
            if alarmed:
                self._copy_user_tables(_EVERY_TABLE)
            return site

        with suppress(DamagedTableError):
            site = _site_in(self._published.site(), summary) if self.database.shared else None
        site = site or summed_site(summary, self.ledger, Fits(self.database))
        since = _EVERY_TABLE
        if self._learner and in_file and not alarmed:
            known, restored = self._learner.site.summary, int(self.database.fact("restored") or 0)
            if in_file.summary == known.to_json() and restored <= known.generation:
                since = known.generation
        # The site goes last here, since its stamp vouches for the users' tables.
        self._copy_user_tables(since)
        self._write_site(site)
        return site

    def _publish(self, site: Site, since: int) -> None:
        self._write_site(site)
        self._copy_user_tables(since)
        self._files.sync()
        if self.database.shared:
            self._published.put_site(site.summary.generation, site.summary.to_json(), site.body)
            self.database.announce()

    def _write_site(self, site: Site) -> None:
        self._files.write_site(site.summary.to_json(), site.body)
        self._file_version = self._files.site_version()

    def _copy_user_tables(self, since: int) -> None:
        owners = set()
        for owner, table in self._published.users_since(since):
            self._files.write_user(owner, table)
            owners.add(owner)
        if since == _EVERY_TABLE:
            self._files.keep_only_users(owners)
            self._files.clear_alarm()


def _site_in(contents: Contents | None, summary: Summary) -> Site | None:
    if contents is None or contents.summary != summary.to_json():
        return None
    return Site(summary, bytearray(contents.body))
