"""`spamd tokens`: what does spamd make of a word, and which words count most?"""

import json
from contextlib import closing

import click

from spamd.cli.options import config_option, json_option, user_of, user_option
from spamd.engine.explanation import Token
from spamd.engine.scorer import Scorer, open_scorer
from spamd.errors import InputError
from spamd.labels import SITE
from spamd.reports.story import strongest, token_json
from spamd.reports.wording import WEIGHTS_NOTE
from spamd.settings import Settings
from spamd.store.names import has_ledger


@click.command("tokens")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@user_option
@click.option(
    "--count", type=click.IntRange(1), default=15, help="Words to list each way. Default: 15."
)
@json_option
@config_option
def command(
    words: tuple[str, ...], address: str | None, count: int, as_json: bool, settings: Settings
) -> None:
    """Look words up, or list the strongest.

    Write a word of a header field as FIELD:WORD, such as from:example. With no WORD, this lists the
    strongest words in the user's own lessons, or in the site's.
    """
    user = user_of(settings, address)
    scorer = open_scorer(settings, user)
    if words:
        groups = {"Word": [token for word in words for token in _look_up(scorer, word, user)]}
    else:
        for_spam, for_ham = strongest(_own_tokens(settings, scorer, user), count)
        groups = {"Points to spam": for_spam, "Points to ham": for_ham}
    if as_json:
        for tokens in groups.values():
            for token in tokens:
                print(json.dumps(token_json(token)))
    elif any(groups.values()):
        from spamd.reports.screen import Screen, note
        from spamd.reports.word_table import legend, word_table

        screen = Screen()
        screen.show([word_table(groups, screen), note(f"{WEIGHTS_NOTE} {legend(screen)}")])
    elif user == SITE:
        print("The site's own lessons give no words yet. For a user's, add --user ADDRESS.")
    else:
        print(f"The lessons of {user} give no words yet.")


def _look_up(scorer: Scorer, word: str, user: str) -> list[Token]:
    """The word in each zone where it is known; if it is known nowhere, in the first."""
    tokens = scorer.look_up(word, user)
    if not tokens:
        raise InputError(f"{word!r} holds no word; words are made of letters and digits")
    known = [
        token for token in tokens if token.spam_count or token.ham_count or token.user_log_odds
    ]
    texts = {token.text for token in known}
    return known + [token for token in tokens if token.text not in texts and token.zone != "markup"]


def _own_tokens(settings: Settings, scorer: Scorer, user: str) -> list[Token]:
    from spamd.engine.trainer import Trainer
    from spamd.reports.vocabulary import own_tokens

    if not has_ledger(settings):
        return []
    with closing(Trainer(settings)) as store:
        lessons = ((record.label, zones) for record, zones in store.ledger.excerpts(user))
        return own_tokens(scorer, user, lessons)
