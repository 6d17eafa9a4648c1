"""A backup is the ledger's rows in a SQLite file, whichever database they came from."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from spamd.errors import InputError, StoreError
from spamd.store import files, schema
from spamd.store.database import Database
from spamd.store.published import SITE_OWNER
from spamd.store.sqlite import SQLite


def write_backup(database: Database, path: Path) -> int:
    """Save the ledger as it is at one moment, and return how many lessons it holds."""
    with files.reporting(f"write {path}"), files.draft_of(path) as draft:
        os.close(files.create(draft, hand_over=False))
        with closing(SQLite(draft)) as backup:
            backup.execute("PRAGMA journal_mode = OFF")  # a failed draft is thrown away
            backup.prepare()
            with database.transaction(writing=False), backup.transaction():
                copy_ledger(database, backup)
            lessons = count_lessons(backup)
    files.sync_folder(path.parent)
    return lessons


@contextmanager
def open_backup(path: Path) -> Iterator[Database]:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with closing(SQLite(path, read_only=True)) as backup:
        try:
            whole = backup.execute("PRAGMA quick_check") == [("ok",)] and backup.fact("format")
        except StoreError:
            whole = False
        if not whole:
            raise InputError(f"{path} is damaged, or is not a backup made by `spamd backup`")
        backup.prepare()
        yield backup


def copy_ledger(source: Database, target: Database) -> None:
    """Replace every row of the target. The site's tables are left out: they are only a sum."""
    for table in schema.TABLES:
        target.execute(f"DELETE FROM {table}")
        for rows in source.pages(f"SELECT * FROM {table}"):
            kept = [row for row in rows if (table, row[0]) != ("published", SITE_OWNER)]
            target.execute_many(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", kept
            )


def count_lessons(database: Database) -> int:
    return int(database.execute("SELECT count(*) FROM lessons")[0][0])
