"""How far one user's lesson may move the site, which everyone shares.

A lesson is contrary if the site would have given the opposite verdict. It may mend a mistake, or
it may be taste or carelessness. Mistakes come one at a time, among many lessons that agree, and
on mail whose list or sender nobody has taught the other way.
"""

from collections.abc import Sequence

from spamd.store.accounts import Account

CONTRARY_LOG_ODDS = 2.0
CERTAIN_LOG_ODDS = 5.0  # beyond this the site is wrong less often than a user slips
HISTORY = 200  # a user is judged by their latest lessons,
HISTORY_SECONDS = 14 * 86_400  # as far back as this

OWNER_SHARE = 0.8
TOKEN_INFLUENCE = 1 / 32  # moves the site's log odds of that very message by less than 1
FULL_RECORD = 100  # lessons that agree, which earn a contrary one its full weight
BURST = 20  # lessons, among which each contrary one weakens the next
# Trust fades as the share of a user's lessons that are contrary goes from one to the other.
TRUSTED_DISSENT, DISTRUSTED_DISSENT = 0.2, 0.4
BENEFIT_OF_DOUBT = 5  # lessons that are taken to have agreed


def owns_the_site(user: Account, everyone: Account) -> bool:
    """Whether the site knows next to nothing but what this user taught, so nobody needs shelter."""
    others = [total - own for total, own in zip(everyone.counted, user.counted, strict=True)]
    return not all(others) or sum(user.counted) >= OWNER_SHARE * sum(everyone.counted)


def influence(surprise: float, disputed: bool, history: Sequence[float]) -> float:
    """From 0 to 1. `history` holds the surprises of the user's earlier lessons, newest first.

    A lesson is `disputed` if most lessons from its list or sender have the other label. One
    user's contrary lessons add up to little, however many they are. Those of many users do add
    up, so the site follows what they agree on.
    """
    contrary = [earlier > CONTRARY_LOG_ODDS for earlier in history]
    dissent = max(sum(of) / (len(of) + BENEFIT_OF_DOUBT) for of in (contrary, contrary[:BURST]))
    trust = (DISTRUSTED_DISSENT - dissent) / (DISTRUSTED_DISSENT - TRUSTED_DISSENT)
    share = min(max(trust, 0), 1)
    if surprise > (0 if disputed else CONTRARY_LOG_ODDS):
        likely_a_mistake = not disputed and surprise < CERTAIN_LOG_ODDS
        earned = likely_a_mistake * min(contrary.count(False) / FULL_RECORD, 1)
        share *= max(earned, TOKEN_INFLUENCE) / (1 + sum(contrary[:BURST])) ** 2
    return share
