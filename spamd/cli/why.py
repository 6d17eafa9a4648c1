"""`spamd why`: what happened to a message in a user's mailbox, and why?"""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import click

from spamd.cli.explain import WORDS_FOR_PEOPLE, WORDS_FOR_PROGRAMS
from spamd.cli.options import config_option, json_option, user_of
from spamd.cli.terminal import with_progress
from spamd.engine.users import Directory
from spamd.errors import ConfigError, InputError
from spamd.labels import SITE
from spamd.mailboxes.filed import all_messages
from spamd.mailboxes.files import read_message
from spamd.message.digest import brief_digest, digest
from spamd.message.fields import field_values
from spamd.message.stamp import stamped_verdict
from spamd.reports.wording import counted
from spamd.settings import Settings
from spamd.store.names import has_ledger

if TYPE_CHECKING:
    from spamd.reports.history import History


class Found(NamedTuple):
    """A message, which may have copies in several folders."""

    message: bytes
    path: str
    folders: list[str]


@click.command("why")
@click.option("--user", "address", metavar="ADDRESS", required=True, help="Whose mailbox it is in.")
@click.argument("message_id", metavar="MESSAGE-ID")
@json_option
@config_option
def command(address: str, message_id: str, as_json: bool, settings: Settings) -> None:
    """Show what became of a delivered message.

    Finds it in the user's mailbox, and gives its verdict at delivery, any lesson since, and
    today's explanation.
    """
    from spamd.engine.scorer import open_scorer
    from spamd.message.zones import read_zones
    from spamd.reports.screen import Screen, facts
    from spamd.reports.story import Story
    from spamd.reports.story_text import story_blocks

    user = user_of(settings, address)
    matches = _search(settings, user, _bare(message_id))
    scorer = open_scorer(settings, user)
    count = WORDS_FOR_PROGRAMS if as_json else WORDS_FOR_PEOPLE
    screen = Screen()
    for number, (history, message) in enumerate(_histories(settings, user, matches)):
        story = Story(scorer.explain(read_zones(message), user), message, user, settings, count)
        if as_json:
            print(json.dumps(story.as_json(history.path) | history.as_json()))
            continue
        if number:
            print("\nAnother message has the same Message-ID:\n")
        screen.show([facts(history.facts()), "If it came today:", *story_blocks(story, screen)])


def _bare(message_id: str) -> str:
    """Without the angle brackets, or a comment around them."""
    return message_id.split("<", 1)[-1].partition(">")[0].strip()


def _search(settings: Settings, user: str, message_id: str) -> dict[bytes, Found]:
    """The messages with this ID, by digest."""
    mailbox = Directory(settings).mailbox(user)
    if mailbox is None:
        raise ConfigError("`why` needs `maildir` in the config, to find the user's mailbox")
    if not mailbox.is_dir():
        raise InputError(f"{user} has no mailbox at {mailbox}")
    files = list(all_messages(settings, mailbox))
    matches: dict[bytes, Found] = {}
    unreadable = []
    for folder, path in with_progress(files, "Searching", len(files)):
        try:
            message = read_message(path, settings.limits.message_bytes, follow_symlinks=False)
        except InputError as error:
            unreadable.append(error)
            continue
        if message_id in map(_bare, field_values(message, "Message-ID")):
            found = matches.setdefault(digest(message), Found(message, str(path), []))
            found.folders.append(folder)
    if not matches:
        problem = f"no message in {mailbox} has the Message-ID <{message_id}>"
        if unreadable:
            problem += f"; {counted(len(unreadable), 'file')} could not be read ({unreadable[0]})"
        raise InputError(problem)
    return matches


def _histories(
    settings: Settings, user: str, matches: dict[bytes, Found]
) -> Iterator[tuple["History", bytes]]:
    from spamd.engine.trainer import Trainer
    from spamd.reports.history import History

    for key, (message, path, folders) in matches.items():
        delivery, lessons = None, []
        if has_ledger(settings):
            with closing(Trainer(settings)) as store:
                delivery = store.deliveries.find(user, brief_digest(message))
                lessons = [found for who in (user, SITE) if (found := store.ledger.find(who, key))]
        yield History(folders, path, delivery, stamped_verdict(message), lessons), message
