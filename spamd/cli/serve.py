"""`spamd serve`"""

import click

from spamd.cli.options import config_option
from spamd.settings import Settings


@click.command("serve")
@config_option
def command(settings: Settings) -> None:
    """Run the daemon in the foreground.

    SIGHUP reloads the config. SIGTERM or Ctrl-C stops it once the mail in flight is through.
    """
    from spamd.daemon.supervisor import serve

    serve(settings)
