"""M1 to M4 on plain strings: the contexts and the table that mail uses, addressed exactly."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import exp, fsum, log, log1p
from random import Random
from typing import NamedTuple

from spamd.errors import InputError
from spamd.models.bayes import posterior
from spamd.models.contexts import POSITION_CAP, Contexts, Sequences, pack
from spamd.models.counts import log_likelihoods
from spamd.models.slots import ExactSlots
from spamd.models.table import Table


class Working(NamedTuple):
    """Bayes' rule for one string: did the model generate it, or the null?"""

    string: str
    prior: float
    log_terms: Sequence[float]  # for each symbol
    log_likelihood: float
    log_null_likelihood: float
    log_evidence: float
    log_posterior: float


class Step(NamedTuple):
    """A symbol that follows a context in the training set, and the context that it leads to."""

    source: int  # the key of a row
    target: int
    start: str  # the start of a training string that ends with this step
    probability: float


def _packed(strings: Iterable[str]) -> Sequences:
    return pack([list(map(ord, string)) for string in strings])


class StringModel:
    """A distribution over the strings of each length. Without an alphabet, it takes the set's."""

    def __init__(
        self,
        kind: str,
        strings: Sequence[str],
        alphabet: str | None = None,
        order: int = 1,
        smoothing: float = 0,
        prior: float = 0.5,
    ) -> None:
        self.kind = kind
        self.order = order
        self.prior = prior
        self.strings = strings
        text = "".join(strings)
        self.alphabet = frozenset(text if alphabet is None else alphabet)
        self._check(text, "the training set")
        self._smoothing = smoothing
        self._contexts = Contexts(kind, order)
        sequences = _packed(strings)
        keys = self._contexts.cells(sequences) + self._contexts.rows(sequences)
        self._slots = ExactSlots(keys)
        self._table = Table.of_zeros(len(self._slots))
        self._table.add(self._slots.each(keys), 1)
        self._running_totals: dict[bytes, list[float]] = {}

    def log_terms(self, strings: Iterable[str]) -> "array[float]":
        """log P(symbol | context) for each symbol of these strings."""
        sequences = _packed(strings)
        cells = self._table.at(self._slots.each(self._contexts.cells(sequences)))
        rows = self._table.at(self._slots.each(self._contexts.rows(sequences)))
        return array("d", log_likelihoods(cells, rows, len(self.alphabet), self._smoothing))

    def score(self, string: str) -> Working:
        self._check(string, repr(string[:40]))
        terms = self.log_terms([string])
        likelihoods = fsum(terms), -len(string) * log(len(self.alphabet))
        result = posterior((log(self.prior), log1p(-self.prior)), likelihoods)
        return Working(
            string, self.prior, terms, *likelihoods, result.log_evidence, result.log_posteriors[0]
        )

    def generate(self, random: Random, length: int | None = None) -> str:
        """Draw a string. Without a length, it is as long as a training string picked at random."""
        alphabet = sorted(self.alphabet)
        symbols, start = [], ""
        for _ in range(length or len(random.choice(self.strings))):
            symbols += random.choices(alphabet, cum_weights=self._totals_after(start, alphabet))
            # No context tells positions past the cap apart, or looks back further than that.
            start = "".join(symbols[-POSITION_CAP:])
        return "".join(symbols)

    def steps(self) -> list[Step]:
        """Each cell of the table that the training set has counted in."""
        steps: dict[tuple[int, str], Step] = {}
        for string in dict.fromkeys(self.strings):
            rows = array("Q", self._rows_through(string))
            for at, symbol in enumerate(string):
                if (rows[at], symbol) not in steps:
                    start = string[max(at - POSITION_CAP, 0) : at + 1]
                    probability = exp(self.log_terms([start])[-1])
                    steps[rows[at], symbol] = Step(rows[at], rows[at + 1], start, probability)
        return list(steps.values())

    def _rows_through(self, string: str) -> bytes:
        """The row of each symbol, and then of whichever comes next."""
        return self._contexts.rows(_packed([string + "\0"]))

    def _totals_after(self, start: str, alphabet: Sequence[str]) -> list[float]:
        row = self._rows_through(start)[-8:]
        if row not in self._running_totals:
            terms = self.log_terms(start + symbol for symbol in alphabet)
            last_terms = terms[len(start) :: len(start) + 1]
            self._running_totals[row] = list(accumulate(map(exp, last_terms)))
        return self._running_totals[row]

    def _check(self, text: str, name: str) -> None:
        if strangers := set(text) - self.alphabet:
            raise InputError(
                f"{name} holds {min(strangers)!r}, which is not in the alphabet; "
                "list every symbol with --alphabet"
            )
