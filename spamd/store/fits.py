"""What training made of the lessons: their coefficients, and the scores they got beforehand."""

from array import array
from collections.abc import Iterable, Sequence

from spamd.labels import Label
from spamd.models.hinge import Support
from spamd.store.database import Database

_SUPPORTS = (
    "SELECT id, label, influence, turn, goal, coefficient, side_effects"
    " FROM supports JOIN lessons USING (id) WHERE model = ?"
)


class Fits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def latest_supports(self, model: int, most: int) -> list[Support]:
        """Oldest first."""
        return self._supports("ORDER BY turn DESC LIMIT ?", (model, most))[::-1]

    def support(self, model: int, number: int) -> Support | None:
        return next(iter(self._supports("AND id = ?", (model, number))), None)

    def coefficients(self, model: int) -> dict[int, int]:
        sql = "SELECT id, coefficient FROM supports WHERE model = ? AND coefficient != 0"
        return {row[0]: row[1] for row in self._database.execute(sql, (model,))}

    def save_supports(self, model: int, supports: Iterable[Support]) -> None:
        self._database.execute_many(
            "INSERT INTO supports VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (id, model) DO UPDATE SET coefficient = excluded.coefficient",
            [
                (s.id, model, s.turn, s.goal, s.coefficient, array("q", s.side_effects).tobytes())
                for s in supports
            ],
        )

    def latest_samples(self, most: int) -> bytes:
        """Oldest first, end to end."""
        sql = "SELECT scores FROM samples ORDER BY turn DESC LIMIT ?"
        return b"".join([row[0] for row in reversed(self._database.execute(sql, (most,)))])

    def add_samples(self, rows: Iterable[tuple[int, int, bytes]]) -> None:
        """Each row is a lesson's id, its turn and its sample."""
        self._database.execute_many("INSERT INTO samples VALUES (?, ?, ?)", rows)

    def remove(self, number: int) -> None:
        for table in ("supports", "samples"):
            self._database.execute(f"DELETE FROM {table} WHERE id = ?", (number,))

    def clear(self) -> None:
        for table in ("supports", "samples"):
            self._database.execute(f"DELETE FROM {table}")

    def _supports(self, tail: str, parameters: Sequence[object]) -> list[Support]:
        rows = self._database.execute(f"{_SUPPORTS} {tail}", parameters)
        return [
            Support(
                number, label == Label.SPAM, sway, turn, goal, value, array("q", effects).tolist()
            )
            for number, label, sway, turn, goal, value, effects in rows
        ]
