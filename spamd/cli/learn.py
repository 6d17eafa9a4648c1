"""`spamd learn`"""

import click

from spamd.cli.options import config_option, paths_argument, user_option
from spamd.cli.teaching import teach
from spamd.labels import Label
from spamd.settings import Settings


@click.command()
@config_option
@click.option("--spam", is_flag=True, help="The mail is spam.")
@click.option("--ham", is_flag=True, help="The mail is wanted.")
@user_option
@paths_argument
def command(
    settings: Settings, spam: bool, ham: bool, address: str | None, paths: tuple[str, ...]
) -> None:
    """Learn mail as spam or as ham, with the daemon up or down.

    A PATH is a file, a folder, a Maildir, an mbox, or - for standard input. Learning a message
    twice does no harm, and learning it with the other label replaces the first lesson.
    """
    if spam == ham:
        raise click.UsageError("say either --spam or --ham")
    teach(settings, address, Label.SPAM if spam else Label.HAM, paths)
