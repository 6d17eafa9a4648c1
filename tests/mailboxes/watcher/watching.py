"""The watcher in a thread of the test, over a real ledger."""

import threading
import time
from contextlib import closing
from itertools import count

from spamd.engine.trainer import Trainer
from spamd.engine.users import Directory
from spamd.errors import UnavailableError
from spamd.labels import Score, Verdict
from spamd.mailboxes.watcher import Watcher
from spamd.message.digest import brief_digest, digest
from spamd.settings import settings_from
from spamd.store.deliveries import Delivery
from tests.support import mail
from tests.support.maildirs import Maildir
from tests.support.programs import wait_until

ANA = "ana@example.org"
SMALL_MODELS = [{"kind": "M1", "unit": "word", "zone": "text"}]


class Watching:
    """It is the watcher's Teacher too, and notes every lesson that it is given."""

    def __init__(self, folder):
        self.folder = folder
        self.train_dir = folder / "train"
        self.ana = self.mailbox(ANA)
        self.batches = []
        self.down = False
        self.refusals = 0
        self._lock = threading.Lock()
        self._thread = None
        self._markers = count(10**6)
        self.configure()
        self.trainer = Trainer(self.settings)

    def configure(self, **keys):
        places = {"state_dir": "state", "maildir": "mail/{domain}/{user}", "train_dir": "train"}
        self.settings = settings_from(places | {"models": SMALL_MODELS} | keys, self.folder)

    def mailbox(self, address):
        user, _, domain = address.partition("@")
        return Maildir(self.folder / "mail" / domain / user, ".Junk")

    def start(self, settle=True):
        self._stop = threading.Event()
        self.watcher = Watcher(self.settings, Directory(self.settings), self)
        self._thread = threading.Thread(target=self.watcher.run, args=[self._stop])
        self._thread.start()
        if settle:
            self.settle()

    def stop(self):
        self._stop.set()
        self._thread.join()

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        with closing(self.trainer):
            if self._thread:
                self.stop()

    def settle(self, seconds=20):
        """Return once all that has happened in Ana's mailbox is dealt with."""
        for _ in range(2):  # the first may be met by a visit that has passed the other folders
            marker = mail.message("marker", "marker", number=next(self._markers))
            self.ana.put(".Spam", marker, flags="")
            wait_until(lambda m=marker: self.taught(m) and not self.watcher.backlog, seconds)

    def teach(self, lessons):
        with self._lock:
            if self.down:
                self.refusals += 1
                raise UnavailableError("the database is down")
            outcomes = self.trainer.apply(lessons)
            self.batches.append(list(lessons))
            return outcomes

    def delivery(self, user, identity):
        with self._lock:
            return self.trainer.deliveries.find(user, identity)

    def record_delivery(self, message, verdict):
        score = Score(Verdict(verdict), 0.5, 0.0)
        delivery = Delivery(ANA, brief_digest(message), score, time.time())
        with self._lock:
            self.trainer.deliveries.record([delivery])

    @property
    def lessons(self):
        """Without the markers of `settle`."""
        lessons = (lesson for batch in self.batches for lesson in batch)
        return [lesson for lesson in lessons if not lesson.zones.text.startswith(b"marker")]

    def taught(self, message):
        """Each label that the watcher has given this message, as text, in order."""
        identity = digest(message)
        lessons = (lesson for batch in self.batches for lesson in batch)
        return [f"{x.label} {x.source}" for x in lessons if x.digest == identity]

    def label(self, message, user=ANA):
        """What the ledger holds."""
        with self._lock:
            record = self.trainer.ledger.find(user, digest(message))
        return record and record.label

    def wait_for(self, message, label, user=ANA):
        wait_until(lambda: self.label(message, user) == label, what=f"the label {label}")
