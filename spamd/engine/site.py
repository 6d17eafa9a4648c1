"""The site's model: the configured members over one block of tables, and how they combine."""

from array import array
from collections.abc import Sequence
from math import log

from spamd.engine.recipe import Recipe, Summary
from spamd.features.tokens import CHARACTER_ALPHABET
from spamd.features.views import Views
from spamd.models.bayes import logit
from spamd.models.blending import blend
from spamd.models.contexts import Contexts
from spamd.models.members import Chain, Frequencies, Member, Weights
from spamd.settings import ModelSpec

WORDS = Contexts("M1")

# Lessons are no fair sample of the mail, so their mix moves the automatic prior only this far.
PRIOR_RANGE = (0.2, 0.8)
# With more spam lessons than this for each of ham, ordinary ham starts to look like spam.
FAIR_SPAM_PER_HAM = 4


class Site:
    def __init__(self, summary: Summary, body: memoryview | bytearray | None = None) -> None:
        """`body` holds the tables, which start empty without it."""
        self.summary = summary
        self.members = [_member(spec, summary.recipe) for spec in summary.recipe.models]
        # No part of the score: explanations show these counts, and personal tables weigh by them.
        self.vocabulary = Frequencies(WORDS)

        holders = [*self.members, self.vocabulary]
        self.body = memoryview(bytearray(sum(h.size for h in holders)) if body is None else body)
        start = 0
        for holder in holders:
            holder.attach(self.body[start : start + holder.size])
            start += holder.size
        self._is_textbook = summary.recipe.is_textbook
        self._readers = [
            (member.read, spec.unit, spec.zone)
            for member, spec in zip(self.members, summary.recipe.models, strict=True)
        ]

    @property
    def is_ready(self) -> bool:
        """Whether it has lessons enough to give a verdict."""
        ham, spam = self.summary.lessons
        return spam > 0 and (ham > 0 or self.summary.recipe.ham_model == "uniform")

    @property
    def doubt(self) -> float:
        """The log odds beyond the threshold that a spam verdict needs, while ham is scarce."""
        ham, spam = self.summary.lessons
        if spam <= FAIR_SPAM_PER_HAM * ham or self.summary.recipe.ham_model == "uniform":
            return 0
        return 1.5 * log(spam / (FAIR_SPAM_PER_HAM * max(ham, 1)))

    @property
    def own_prior(self) -> float:
        """The log odds of spam among its lessons."""
        ham, spam = self.summary.lessons
        low, high = PRIOR_RANGE
        return logit(min(max((spam + 1) / (spam + ham + 2), low), high))

    def read(self, views: Views) -> list[bytes]:
        return [read(views.sequences(unit, zone)) for read, unit, zone in self._readers]

    def read_vocabulary(self, views: Views) -> bytes:
        return self.vocabulary.read(views.sequences("word", "all")) + _origin_slot(views)

    def origin_counts(self, views: Views) -> list[int]:
        """How many ham and spam lessons came from this message's list or sender."""
        slot = _origin_slot(views)
        return [sum(array("i", table.at(slot))) for table in self.vocabulary.tables]

    def scales(self, readings: Sequence[bytes]) -> list[float]:
        """What turns each member's log ratio into its score."""
        if self._is_textbook:
            return [1]
        return [1 / m.norm(r) for m, r in zip(self.members, readings, strict=True)]

    def scores(self, readings: Sequence[bytes]) -> list[float]:
        lessons = self.summary.lessons
        if self._is_textbook:
            return [self.members[0].log_ratio(readings[0], lessons)]
        return [
            m.score(reading, lessons) for m, reading in zip(self.members, readings, strict=True)
        ]

    def log_odds(self, readings: Sequence[bytes]) -> float:
        """Under its own prior, which stacking has already taken in."""
        scores = self.scores(readings)
        if self._is_textbook:
            return self.own_prior + scores[0]
        return blend(self.summary.experts, scores)


def empty_site(recipe: Recipe, generation: int) -> Site:
    return Site(Summary.empty(recipe, generation))


def _origin_slot(views: Views) -> bytes:
    origin = views.origin
    return array("I", [origin.key] if origin else []).tobytes()


def _member(spec: ModelSpec, recipe: Recipe) -> Member:
    contexts = Contexts(spec.kind, spec.order)
    learns_ham = recipe.ham_model == "learned"
    if spec.fit == "errors":
        return Weights(contexts)
    if spec.unit == "word" and learns_ham:
        return Frequencies(contexts, spec.smoothing)
    alphabet = CHARACTER_ALPHABET if spec.unit == "char" else 2**Chain.bits
    return Chain(contexts, alphabet, spec.smoothing, learns_ham)
