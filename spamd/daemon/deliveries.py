"""Carries delivery records from the workers to the store.

A worker has put its record into the pipe before it passes the message on, and the learner empties
the pipe before it looks for one. So no move can overtake the record of its message.
"""

import struct
import threading
from collections.abc import Callable
from itertools import islice

from spamd.daemon.pipe import LinePipe
from spamd.labels import Score, Verdict
from spamd.store.deliveries import Delivery

MAX_WAITING = 100_000  # while the store is busy or down; beyond it, the oldest are dropped
BATCH = 5000

_NUMBERS = struct.Struct("3d")


def encode(user: str, digest: bytes, score: Score, time: float) -> bytes:
    verdict, probability, log_odds = score
    numbers = _NUMBERS.pack(probability, log_odds, time)
    return f"{digest.hex()} {verdict} {numbers.hex()} {user}\n".encode()


def decode(line: bytes) -> Delivery:
    digest, verdict, numbers, user = line.decode().split(" ", 3)
    probability, log_odds, time = _NUMBERS.unpack(bytes.fromhex(numbers))
    score = Score(Verdict(verdict), probability, log_odds)
    return Delivery(user, bytes.fromhex(digest), score, time)


class WaitingDeliveries:
    """The records that have left a worker and are not yet in the store. Thread-safe."""

    def __init__(self, pipe: LinePipe) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()
        self._records: dict[tuple[str, bytes], Delivery] = {}
        self.dropped = 0

    def __len__(self) -> int:
        return len(self._records)

    def collect(self) -> None:
        with self._lock:
            for record in map(decode, self._pipe.take().splitlines()):
                self._records[record.user, record.digest] = record
            for key in list(islice(self._records, max(0, len(self._records) - MAX_WAITING))):
                del self._records[key]
                self.dropped += 1

    def find(self, user: str, digest: bytes) -> Delivery | None:
        self.collect()
        return self._records.get((user, digest))

    def hand_over(self, store: Callable[[list[Delivery]], None]) -> None:
        """Store one batch. Its records can be found here until `store` has returned."""
        with self._lock:
            batch = list(islice(self._records.values(), BATCH))
        store(batch)
        with self._lock:
            for record in batch:
                if self._records.get((record.user, record.digest)) is record:
                    del self._records[record.user, record.digest]
