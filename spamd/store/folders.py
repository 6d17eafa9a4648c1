"""What the watcher has seen in each folder. The rows hold hashes, and no text."""

from collections.abc import Mapping

from spamd.store.database import Database

States = Mapping[bytes, bytes | None]  # by row id; None removes the row


class FolderStates:
    """An `owner` stands for one mailbox, or for one folder of one host's `train_dir`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, owner: bytes) -> dict[bytes, bytes]:
        rows = self._database.execute("SELECT id, state FROM folders WHERE owner = ?", (owner,))
        return {bytes(row_id): bytes(state) for row_id, state in rows}

    def save(self, changes: Mapping[bytes, States]) -> None:
        rows = [(i, owner, state) for owner, new in changes.items() for i, state in new.items()]
        with self._database.transaction():
            self._database.execute_many(
                "DELETE FROM folders WHERE id = ?", [row[:1] for row in rows if row[2] is None]
            )
            self._database.execute_many(
                "INSERT INTO folders VALUES (?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET state = excluded.state",
                [row for row in rows if row[2] is not None],
            )
