"""The ledger in SQLite: one file on one machine."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from spamd.errors import StoreError, UnavailableError
from spamd.store import files
from spamd.store.database import PAGE_ROWS, Database, Row
from spamd.store.names import LEDGER_FILE

LOCK_SECONDS = 600  # a rebuild of a large site holds the lock for minutes
_PASSING_FAULTS = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class SQLite(Database):
    shared = False

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        """Without a path it lies in memory."""
        self.name = str(path or "the ledger in memory")
        address = path.absolute().as_uri() + "?mode=ro" * read_only if path else ":memory:"
        try:
            self._connection = sqlite3.connect(
                address,
                timeout=LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        except sqlite3.Error as error:
            raise self._failure(error) from error

    @classmethod
    def in_folder(cls, state_dir: Path) -> Self:
        path = state_dir / LEDGER_FILE
        with files.reporting(f"use the state folder {state_dir}"):
            files.make_state_folder(state_dir)
            with suppress(FileExistsError):  # SQLite gives its side files the same mode
                os.close(files.create(path))
        database = cls(path)
        database.execute("PRAGMA page_size = 16384")  # excerpts would leave small pages half empty
        database._use_log()
        database.execute("PRAGMA synchronous = FULL")
        database.execute("PRAGMA secure_delete = ON")
        database.execute(f"PRAGMA journal_size_limit = {2**24}")
        return database

    def _use_log(self) -> None:
        # Of two processes that switch a new file to WAL at once, one is refused without waiting.
        for _ in range(100):
            with suppress(UnavailableError):
                self.execute("PRAGMA journal_mode = WAL")
                return
            time.sleep(0.01)
        self.execute("PRAGMA journal_mode = WAL")

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def pages(self, sql: str) -> Iterator[list[Row]]:
        try:
            cursor = self._connection.execute(sql)
            while rows := cursor.fetchmany(PAGE_ROWS):
                yield rows
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def announce(self) -> None:
        """Processes on one machine share the table files, so there is nobody to tell."""

    def wait_for_news(self, seconds: float) -> None:
        time.sleep(seconds)

    def scrub(self) -> None:
        self.execute("VACUUM")
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _begin(self, writing: bool) -> None:
        self.execute("BEGIN IMMEDIATE" if writing else "BEGIN")

    def _has_schema(self) -> bool:
        return bool(self.execute("SELECT 1 FROM sqlite_master WHERE name = 'facts'"))

    def _dialect(self, ddl: str) -> str:
        # Only under this name is the key the row's own number, with no index beside it.
        return ddl.replace("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY")

    def _failure(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(
                f"{self.name} is damaged ({error}); move it away and run `spamd restore FILE`"
            )
        if code == sqlite3.SQLITE_READONLY:
            return UnavailableError(
                f"{self.name} is read-only; run this as the owner of the state folder, "
                "who can learn and can bring the tables up to date"
            )
        kind = UnavailableError if code in _PASSING_FAULTS else StoreError
        return kind(f"{self.name}: {error}")
