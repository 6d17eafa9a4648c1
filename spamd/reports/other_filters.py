"""The scores that rspamd and SpamAssassin have left in a message's fields."""

import re

from spamd.message.fields import field_values

_SCORE = r"([-+]?\d{1,9}(?:\.\d{1,20})?)"
_IN_STATUS = rf"\b(?:score|hits)={_SCORE}"


def other_scores(message: bytes) -> dict[str, float]:
    """Each filter's points, by its name."""
    rspamd = _first(message, ("X-Spamd-Result", rf"\[{_SCORE} /"), ("X-Rspamd-Score", _SCORE))
    spamassassin = _first(message, ("X-Spam-Status", rf"{_IN_STATUS} .{{0,40}}required="))
    if spamassassin is None:
        # Either filter may write these, so they are SpamAssassin's unless rspamd was here.
        unsigned = _first(message, ("X-Spam-Status", _IN_STATUS), ("X-Spam-Score", _SCORE))
        if rspamd is None and field_values(message, "X-Rspamd-Queue-Id"):
            rspamd = unsigned
        elif rspamd is None:
            spamassassin = unsigned
    scores = {"rspamd": rspamd, "SpamAssassin": spamassassin}
    return {name: score for name, score in scores.items() if score is not None}


def _first(message: bytes, *places: tuple[str, str]) -> float | None:
    for name, pattern in places:
        # A field further down was written before the message came here, perhaps by its sender.
        for value in field_values(message, name)[:1]:
            if found := re.search(pattern, " ".join(value.split())):
                return float(found[1])
    return None
