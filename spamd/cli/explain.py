"""`spamd explain`: why does this message get its score?"""

import json
from itertools import islice
from pathlib import Path

import click

from spamd.cli.options import config_option, json_option, user_of, user_option
from spamd.errors import InputError
from spamd.mailboxes.files import messages_in
from spamd.settings import Settings

WORDS_FOR_PEOPLE = 8
WORDS_FOR_PROGRAMS = 100


@click.command("explain")
@click.argument("path")
@user_option
@json_option
@click.option(
    "--html",
    "page",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Also write a page with the message shaded word by word.",
)
@click.option(
    "--count",
    type=click.IntRange(0),
    help=f"Words to list each way. Default: {WORDS_FOR_PEOPLE}; {WORDS_FOR_PROGRAMS} with --json.",
)
@config_option
def command(
    path: str,
    address: str | None,
    as_json: bool,
    page: Path | None,
    count: int | None,
    settings: Settings,
) -> None:
    """Show why a message gets its score.

    PATH is a file, FILE:N for the Nth message of an mbox, or - for standard input.
    """
    from spamd.engine.scorer import open_scorer
    from spamd.message.zones import read_zones
    from spamd.reports.story import Story

    user = user_of(settings, address)
    name, message = _one_message(path, settings.limits.message_bytes)
    if count is None:
        count = WORDS_FOR_PROGRAMS if as_json else WORDS_FOR_PEOPLE
    explanation = open_scorer(settings, user).explain(read_zones(message), user)
    story = Story(explanation, message, user, settings, count)
    if page:
        from spamd.reports.output_files import check_output, write_private
        from spamd.reports.story_page import story_page

        check_output(page)
        write_private(page, story_page(story))
    if as_json:
        print(json.dumps(story.as_json(name)))
    else:
        from spamd.reports.screen import Screen
        from spamd.reports.story_text import story_blocks

        screen = Screen()
        screen.show(story_blocks(story, screen))


def _one_message(path: str, limit: int) -> tuple[str, bytes]:
    mbox, _, number = path.rpartition(":")
    if number.isdecimal() and Path(mbox).is_file() and not Path(path).exists():
        found = list(islice((item for item in messages_in([mbox], limit) if item[0] == path), 1))
    else:
        found = list(islice(messages_in([path], limit), 2))
    if not found:
        raise InputError(f"{path}: there is no message there")
    name, message = found[0]
    if len(found) > 1:
        raise InputError(f"{path}: holds several messages; name one, such as {name}")
    if isinstance(message, InputError):
        raise message
    return name, message
