"""From a site and a personal table to a score: the same for the daemon, commands and `eval`."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

from spamd.engine.personal import personal_log_odds
from spamd.engine.site import Site
from spamd.features.views import Views
from spamd.labels import SITE, Score, Verdict
from spamd.message.zones import Zones
from spamd.models.bayes import logistic, logit
from spamd.settings import Settings

if TYPE_CHECKING:
    from spamd.engine.explanation import Explanation, Token


class Assessment(NamedTuple):
    """The part of a score that is the same for all of a message's users."""

    site: Site
    views: Views
    log_odds: float


class Judge(ABC):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @abstractmethod
    def _site(self) -> Site: ...

    @abstractmethod
    def _personal_table(self, user: str) -> bytes: ...

    def score(self, zones: Zones, user: str = SITE) -> Score:
        return self.score_for(self.assess(zones), user)

    def assess(self, zones: Zones) -> Assessment:
        site, views = self._site(), Views(zones)
        log_odds = site.log_odds(site.read(views))
        if self._settings.prior != "auto":
            log_odds += self._prior(site) - site.own_prior
        return Assessment(site, views, log_odds)

    def score_for(self, assessment: Assessment, user: str) -> Score:
        return self._score(assessment, self._table_of(user))

    def explain(self, zones: Zones, user: str = SITE) -> "Explanation":
        from spamd.engine.explanation import explain

        site, views, _ = assessment = self.assess(zones)
        table = self._table_of(user)
        return explain(site, table, views, self._score(assessment, table), self._prior(site))

    def look_up(self, word: str, user: str = SITE) -> "list[Token]":
        """What a word, or a `field:word`, is worth in each zone of a message of usual length."""
        from spamd.engine.explanation import look_up

        return look_up(self._site(), self._table_of(user), word)

    def _table_of(self, user: str) -> bytes:
        return b"" if user == SITE else self._personal_table(user)

    def _prior(self, site: Site) -> float:
        prior = self._settings.prior
        return site.own_prior if prior == "auto" else logit(prior)

    def _score(self, assessment: Assessment, table: bytes) -> Score:
        site, views, log_odds = assessment
        if table:
            log_odds += personal_log_odds(table, views)
        probability, thresholds = logistic(log_odds), self._settings.thresholds
        verdict = Verdict.UNSURE
        if site.is_ready:
            if (
                probability >= thresholds.spam
                and logistic(log_odds - site.doubt) >= thresholds.spam
            ):
                verdict = Verdict.SPAM
            elif probability <= thresholds.ham:
                verdict = Verdict.HAM
        return Score(verdict, probability, log_odds)
