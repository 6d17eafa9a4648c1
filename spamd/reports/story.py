"""An explanation arranged for a reader who knows no statistics, in a terminal or on a page."""

from collections.abc import Iterable
from math import fsum
from typing import Any, NamedTuple

from spamd.engine.explanation import Explanation, Token
from spamd.labels import SITE, Verdict
from spamd.message.inert import inert
from spamd.models.bayes import logistic
from spamd.reports.heading import Heading
from spamd.reports.wording import chance, counted, weight
from spamd.settings.keys import ModelSpec, Settings


class Step(NamedTuple):
    """One stage on the way from the prior to the verdict."""

    name: str
    log_odds: float
    probability: float  # once this stage is counted in


class Share(NamedTuple):
    description: str
    name: str
    log_odds: float


def strongest(tokens: Iterable[Token], count: int) -> tuple[list[Token], list[Token]]:
    """Those that point most to spam, and those that point most to ham."""
    ranked = sorted(tokens, key=lambda token: -abs(token.log_odds))
    return (
        [token for token in ranked if token.log_odds > 0][:count],
        [token for token in ranked if token.log_odds < 0][:count],
    )


def token_json(token: Token) -> dict[str, Any]:
    return {key: value for key, value in token._asdict().items() if key != "spans"}


class Story:
    def __init__(
        self, explanation: Explanation, message: bytes, user: str, settings: Settings, count: int
    ) -> None:
        self.explanation = explanation
        self.score = explanation.score
        self.heading = Heading.of(message)
        self.user = user
        self.settings = settings
        self.for_spam, self.for_ham = strongest(explanation.tokens, count)

    @property
    def shown(self) -> list[Token]:
        return sorted(self.for_spam + self.for_ham, key=lambda token: -abs(token.log_odds))

    @property
    def rest_log_odds(self) -> float:
        """All that neither the prior nor a token on show accounts for."""
        every = fsum(token.log_odds for token in self.explanation.tokens)
        return self.explanation.rest_log_odds + every - fsum(t.log_odds for t in self.shown)

    @property
    def headline(self) -> str:
        return f"{self.score.verdict.capitalize()}: {chance(self.score.probability)} chance of spam"

    @property
    def reading(self) -> str:
        """What the verdict means, and what it rests on."""
        spam, ham = self.explanation.spam_lessons, self.explanation.ham_lessons
        basis = f"The site has learned from {spam:,} spam and {ham:,} ham (wanted mail)."
        if self.score.verdict is Verdict.UNSURE and not (spam and ham):
            return f"{basis} Teach it some of each, by moving mail or with `spamd learn`."
        low, high = self.settings.thresholds.ham, self.settings.thresholds.spam
        if self.score.verdict is Verdict.UNSURE and self.score.probability >= high:
            return (
                f"{basis} With so little ham, it takes more than {100 * high:g}% to call mail "
                "spam. Teach it more ham."
            )
        return f"{basis} The verdict is ham up to {100 * low:g}% and spam from {100 * high:g}%."

    @property
    def steps(self) -> list[Step]:
        prior, site = self.explanation.prior_log_odds, self.explanation.site_log_odds
        steps = [
            Step("Before reading it (the prior)", prior, logistic(prior)),
            Step("What the site has learned", site, logistic(prior + site)),
        ]
        if self.user != SITE:
            name = f"What {inert(self.user)} has taught"
            steps.append(Step(name, self.explanation.user_log_odds, self.score.probability))
        return steps

    @property
    def shares(self) -> list[Share]:
        descriptions = {model.name: _describe(model) for model in self.settings.models}
        return [
            Share(descriptions.get(name, "The user's own lessons"), name, log_odds)
            for name, log_odds in self.explanation.models
        ]

    @property
    def remainder(self) -> str:
        others = len(self.explanation.tokens) - len(self.shown)
        return (
            f"Everything else, with {counted(others, 'weaker word')}, "
            f"adds {weight(self.rest_log_odds)}."
        )

    def as_json(self, path: str) -> dict[str, Any]:
        explanation = self.explanation
        return {
            "path": path,
            **self.score._asdict(),
            "prior_log_odds": explanation.prior_log_odds,
            "site_log_odds": explanation.site_log_odds,
            "user_log_odds": explanation.user_log_odds,
            "models": [{"name": name, "log_odds": share} for name, share in explanation.models],
            "tokens": [token_json(token) for token in self.shown],
            "rest_log_odds": self.rest_log_odds,
        }


def _describe(model: ModelSpec) -> str:
    unit = "letters" if model.unit == "char" else "words"
    what = {
        "M1": f"Single {unit}",
        "M2": f"{unit.capitalize()} by position",
        "M3": f"Pairs of {unit} by position",
        "M4": f"Pairs of {unit}" if model.order == 1 else f"Runs of {model.order + 1} {unit}",
    }[model.kind]
    return what if model.zone == "all" else f"{what} in the {model.zone}"
