"""One connection to the ledger's database, whichever kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from spamd.errors import StoreError
from spamd.settings import Settings
from spamd.store import schema

Row = tuple[Any, ...]

PAGE_ROWS = 500


class Database(ABC):
    """SQL is written with `?` for parameters. A driver's errors come out as `StoreError`."""

    name: str  # for messages; it holds no password
    shared: bool  # whether other machines use it too
    _in_transaction = False

    @abstractmethod
    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]: ...

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def pages(self, sql: str) -> Iterator[list[Row]]:
        """The rows of a query, a few at a time. Use it inside a transaction."""

    @abstractmethod
    def announce(self) -> None:
        """Wake the other nodes' `wait_for_news` when this transaction commits."""

    @abstractmethod
    def wait_for_news(self, seconds: float) -> None:
        """Sleep, but no longer than until another node announces. Safe from another thread."""

    @abstractmethod
    def scrub(self) -> None:
        """Leave no trace of deleted rows in the database's files."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self, writing: bool) -> None: ...

    @abstractmethod
    def _has_schema(self) -> bool: ...

    def _dialect(self, ddl: str) -> str:
        return ddl

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """Writers take turns under one lock for the whole site. A reader sees one moment."""
        if self._in_transaction:
            yield
            return
        try:
            self._begin(writing)
            self._in_transaction = True
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(StoreError):
                self.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    def fact(self, name: str) -> str | None:
        rows = self.execute("SELECT value FROM facts WHERE name = ?", (name,))
        return rows[0][0] if rows else None

    def set_fact(self, name: str, value: str) -> None:
        self.execute(
            "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = ?",
            (name, value, value),
        )

    def prepare(self) -> None:
        """Create the tables in an empty database, and refuse a format that we do not know."""
        if not self._has_schema():
            with self.transaction():
                if not self._has_schema():  # another process may have been quicker
                    for table, columns in schema.TABLES.items():
                        self.execute(self._dialect(f"CREATE TABLE {table} ({columns})"))
                    for index in schema.INDEXES:
                        self.execute(f"CREATE {index}")
                    self.set_fact("format", str(schema.FORMAT))
        if (found := self.fact("format")) != str(schema.FORMAT):
            raise StoreError(
                f"{self.name} has format {found}, but this release reads only format "
                f"{schema.FORMAT}; upgrade spamd to the newer release that wrote it"
            )


def open_database(settings: Settings) -> Database:
    database: Database
    if settings.database:
        try:
            from spamd.store.postgresql import PostgreSQL
        except ImportError as error:
            raise StoreError(
                f"`database` needs the postgresql extra ({error}); "
                "in spamd's source folder, run: pip install '.[postgresql]'"
            ) from None
        database = PostgreSQL(settings.database)
    else:
        from spamd.store.sqlite import SQLite

        database = SQLite.in_folder(settings.state_dir)
    database.prepare()
    return database
