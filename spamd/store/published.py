"""Published tables in the database, from which each node fills its own files."""

from collections.abc import Iterator

import zstandard

from spamd.labels import SITE
from spamd.store.database import Database
from spamd.store.files import Bytes
from spamd.store.names import user_key
from spamd.store.tables import Contents, DamagedTableError, pack, unpack

SITE_OWNER = user_key(SITE)


class Published:
    def __init__(self, database: Database) -> None:
        self._database = database

    def user(self, owner: bytes) -> bytes:
        rows = self._database.execute("SELECT content FROM published WHERE owner = ?", (owner,))
        return rows[0][0] if rows else b""

    def users_since(self, generation: int) -> Iterator[tuple[bytes, bytes]]:
        """Each owner whose table changed, with the table. An empty one was taken away."""
        for (owner,) in self._database.execute(
            "SELECT owner FROM published WHERE generation > ? AND owner != ?",
            (generation, SITE_OWNER),
        ):
            yield owner, self.user(owner)

    def has_users_beyond(self, names: set[str]) -> bool:
        """Whether a user has a table whose owner, in hex, is not among these."""
        rows = self._database.execute("SELECT owner FROM published WHERE owner != ?", (SITE_OWNER,))
        return any(owner.hex() not in names and self.user(owner) for (owner,) in rows)

    def put_user(self, owner: bytes, generation: int, table: bytes) -> None:
        self._database.execute(
            "INSERT INTO published VALUES (?, ?, ?) ON CONFLICT (owner) DO UPDATE"
            " SET generation = excluded.generation, content = excluded.content",
            (owner, generation, table),
        )

    def site(self) -> Contents:
        try:
            data = zstandard.decompress(self.user(SITE_OWNER))
        except zstandard.ZstdError:
            raise DamagedTableError(f"{self._database.name} holds no site table") from None
        return unpack(data, f"in {self._database.name}")

    def put_site(self, generation: int, summary: str, body: Bytes) -> None:
        self.put_user(SITE_OWNER, generation, zstandard.compress(b"".join(pack(summary, body)), 1))
