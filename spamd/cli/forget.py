"""`spamd forget`"""

import click

from spamd.cli.options import config_option, paths_argument, user_option
from spamd.cli.teaching import teach
from spamd.settings import Settings


@click.command()
@config_option
@user_option
@paths_argument
def command(settings: Settings, address: str | None, paths: tuple[str, ...]) -> None:
    """Take back the lessons that this mail taught.

    A PATH is a file, a folder, a Maildir, an mbox, or - for standard input.
    """
    teach(settings, address, None, paths)
