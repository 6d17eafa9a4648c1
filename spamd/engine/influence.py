"""How far one user's lesson may move the site, which everyone shares."""

from spamd.store.accounts import Account

CONTRARY_LOG_ODDS = 2.0  # a lesson that surprises the site by more goes against its verdict
MEMORY_SECONDS = 14 * 86_400  # how long a contrary lesson counts against its user

OWNER_SHARE = 0.8
FIRST_CONTRARY = 1 / 16  # moves the site's score of that very message by about 1.5
# Trust fades as the share of a user's recent lessons that are contrary goes from one to the other.
TRUSTED_DISSENT, DISTRUSTED_DISSENT = 0.2, 0.4
BENEFIT_OF_DOUBT = 5  # lessons that are taken to have agreed


def owns_the_site(user: Account, everyone: Account) -> bool:
    """Whether the site knows next to nothing but what this user taught, so nobody needs shelter."""
    others = [total - own for total, own in zip(everyone.counted, user.counted, strict=True)]
    return not all(others) or sum(user.counted) >= OWNER_SHARE * sum(everyone.counted)


def influence(surprise: float, contrary: int, lessons: int) -> float:
    """From 0 to 1, given the user's recent lessons and how many of them were contrary.

    One user's contrary lessons add up to little, however many they are. Those of many users do
    add up, so a new wave of spam still gets through to the site.
    """
    if surprise > CONTRARY_LOG_ODDS:
        share = FIRST_CONTRARY / (1 + contrary) ** 2
        return share if contrary < 5 else 0
    dissent = contrary / (lessons + BENEFIT_OF_DOUBT)
    trust = (DISTRUSTED_DISSENT - dissent) / (DISTRUSTED_DISSENT - TRUSTED_DISSENT)
    return min(max(trust, 0), 1)
