"""The options that commands share."""

from pathlib import Path

import click

from spamd.errors import InputError
from spamd.labels import SITE
from spamd.settings import Settings, load_settings


def _load(context: click.Context, _: click.Parameter, path: Path | None) -> Settings | None:
    return None if context.resilient_parsing else load_settings(path)


config_option = click.option(
    "--config",
    "settings",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    envvar="SPAMD_CONFIG",
    callback=_load,
    help="The config file. Default: $SPAMD_CONFIG, or /etc/spamd/spamd.yaml if it exists.",
)
user_option = click.option(
    "--user", "address", metavar="ADDRESS", help="Act for this user instead of the site."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)


def user_of(settings: Settings, address: str | None) -> str:
    """The user behind `--user`, after aliases and plus addressing, or the site."""
    if address is None:
        return SITE
    from spamd.engine.users import Directory

    user = Directory(settings).resolve(address)
    if user is None:
        raise InputError(f"--user {address!r} is not the address of one user")
    return user
