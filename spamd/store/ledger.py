"""The ledger: a row for each lesson. Everything else in the store derives from it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from spamd.labels import Label, Source
from spamd.message.zones import Zones
from spamd.store.accounts import Accounts, UserTotals
from spamd.store.database import PAGE_ROWS, Database, Row
from spamd.store.excerpts import Excerpts
from spamd.store.names import user_key
from spamd.store.records import LessonRecord, Outline

_COLUMNS = "id, digest, label, source, time, surprise, influence"
_WITH_USER = f"SELECT address, {_COLUMNS}, excerpt FROM lessons JOIN users USING (owner)"


class Ledger:
    """Its writing methods run inside a transaction, which `accounts.save` ends."""

    def __init__(self, database: Database) -> None:
        self.accounts = Accounts(database)
        self._database = database
        self._excerpts = Excerpts()

    def add(self, record: LessonRecord, zones: Zones, origin: int) -> None:
        excerpt = self._excerpts.pack(zones)
        user, number, digest, label, source, *rest = record
        self._database.execute(
            "INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (number, user_key(user), digest, label.value, source.value, *rest, origin, excerpt),
        )
        self.accounts.enter(user, record.spam, record.counted, len(excerpt), 1)

    def remove(self, record: LessonRecord) -> None:
        [(size,)] = self._database.execute(
            "SELECT length(excerpt) FROM lessons WHERE id = ?", (record.id,)
        )
        self._database.execute("DELETE FROM lessons WHERE id = ?", (record.id,))
        self.accounts.enter(record.user, record.spam, record.counted, size, -1)

    def confirm(self, record: LessonRecord, source: Source, time: float) -> None:
        self._database.execute(
            "UPDATE lessons SET source = ?, time = ? WHERE id = ?", (source.value, time, record.id)
        )

    def mark_forgotten(self, user: str, digest: bytes, time: float) -> None:
        self._database.execute(
            "INSERT INTO forgotten VALUES (?, ?, ?)"
            " ON CONFLICT (owner, digest) DO UPDATE SET time = excluded.time",
            (user_key(user), digest, time),
        )

    def forgotten_at(self, user: str, digest: bytes) -> float | None:
        rows = self._database.execute(
            "SELECT time FROM forgotten WHERE owner = ? AND digest = ?", (user_key(user), digest)
        )
        return rows[0][0] if rows else None

    def find(self, user: str, digest: bytes) -> LessonRecord | None:
        rows = self._database.execute(
            f"SELECT {_COLUMNS} FROM lessons WHERE owner = ? AND digest = ?",
            (user_key(user), digest),
        )
        return _record((user, *rows[0])) if rows else None

    def latest(self, user: str | None = None) -> LessonRecord | None:
        ids = [n for label in Label for n in self._ids(user, label, "DESC", 1)]
        return max((record for record, _ in self.read(ids)), key=lambda r: r.time, default=None)

    def oldest(self, user: str | None, label: Label) -> LessonRecord:
        """Of one user's lessons with this label, or of everyone's."""
        return next(self.read(self._ids(user, label, "ASC", 1)))[0]

    def excerpts(self, user: str) -> Iterator[tuple[LessonRecord, Zones]]:
        """Newest first."""
        return self.read(lesson.id for lesson in self.outlines(user))

    def outlines(self, user: str) -> list[Outline]:
        """Newest first."""
        rows = self._database.execute(
            "SELECT time, id, label = 'spam', surprise, origin FROM lessons WHERE owner = ?",
            (user_key(user),),
        )
        return sorted(map(Outline._make, rows), reverse=True)

    def latest_headers(self, label: Label, most: int) -> list[bytes]:
        """Of everyone's lessons."""
        return [zones.header for _, zones in self.read(self._ids(None, label, "DESC", most))]

    def surprises(self, user: str, since: float, most: int) -> list[float]:
        """Of the user's latest lessons, newest first."""
        rows = self._database.execute(
            "SELECT surprise FROM lessons WHERE owner = ? AND time > ?"
            " ORDER BY time DESC, id DESC LIMIT ?",
            (user_key(user), since, most),
        )
        return [row[0] for row in rows]

    def shuffled(self, up_to: int) -> list[int]:
        """The ids up to this one, in an order that has nothing to do with label or arrival."""
        return self._column("SELECT id FROM lessons WHERE id <= ? ORDER BY digest, owner", (up_to,))

    def after(self, number: int) -> list[int]:
        """The ids of the lessons that came later, in order."""
        return self._column("SELECT id FROM lessons WHERE id > ? ORDER BY id", (number,))

    def read(self, ids: Iterable[int]) -> Iterator[tuple[LessonRecord, Zones]]:
        """These lessons, in this order, a page at a time."""
        remaining = iter(ids)
        while page := list(islice(remaining, PAGE_ROWS)):
            marks = ", ".join("?" * len(page))
            found = self._database.execute(f"{_WITH_USER} WHERE id IN ({marks})", page)
            rows = {row[1]: row for row in found}
            for row in filter(None, map(rows.get, page)):
                yield _record(row), self._excerpts.unpack(row[-1])

    def totals(self) -> list[UserTotals]:
        return self.accounts.totals()

    def erase_traces(self, user: str, time: float) -> None:
        """After the user's last lesson has gone."""
        self._database.execute("DELETE FROM forgotten WHERE owner = ?", (user_key(user),))
        self.accounts.of(user).erased = time

    def _ids(self, user: str | None, label: Label, direction: str, most: int) -> list[int]:
        whose, owner = ("", ()) if user is None else ("owner = ? AND", (user_key(user),))
        return self._column(
            f"SELECT id FROM lessons WHERE {whose} label = ? ORDER BY time {direction} LIMIT ?",
            (*owner, label.value, most),
        )

    def _column(self, sql: str, parameters: Iterable[object]) -> list[int]:
        return [row[0] for row in self._database.execute(sql, tuple(parameters))]


def _record(row: Row) -> LessonRecord:
    user, number, digest, label, source, time, surprise, influence = row[:8]
    return LessonRecord(
        user, number, digest, Label(label), Source(source), time, surprise, influence
    )
