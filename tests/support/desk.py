"""A desk with no engine behind it, for testing a server on its own."""

import asyncio
import threading

from spamd.labels import Outcome, Score, Verdict

HAM = Score(Verdict.HAM, 0.01, -4.5951)
UNSURE = Score(Verdict.UNSURE, 0.5, 0.0)
SPAM = Score(Verdict.SPAM, 0.99, 4.5951)


class FakeDesk:
    """Gives `usual` to all but the addresses in `scores`, and keeps what it was asked."""

    def __init__(self, usual=HAM):
        self.usual = usual
        self.scores = {}
        self.scored = []  # (message, recipients, via)
        self.oversize = []  # via
        self.taught = []  # (message, address, label)
        self.delivered = []  # (data, recipients, junk)
        self.mailboxes = {}  # by address: True, or the OSError that delivery meets
        self.may_score = threading.Event()  # clear it to hold mail in mid-flight
        self.may_score.set()

    async def score(self, message, recipients, via):
        scores = await self.score_each(message, recipients, via)
        return scores[0] if len(set(recipients)) == 1 else self.usual

    async def score_each(self, message, recipients, via):
        self.scored.append((message, list(recipients), via))
        while not self.may_score.is_set():
            await asyncio.sleep(0.01)
        return [self.scores.get(address, self.usual) for address in recipients]

    def note_oversize(self, via):
        self.oversize.append(via)

    async def teach(self, message, address, label):
        self.taught.append((message, address, label))
        return Outcome.LEARNED if label else Outcome.FORGOTTEN

    def has_mailbox(self, address):
        return address in self.mailboxes

    async def deliver(self, parts, recipients, junk):
        for address in recipients:
            if isinstance(self.mailboxes[address], OSError):
                raise self.mailboxes[address]
        self.delivered.append((b"".join(parts), list(recipients), junk))
