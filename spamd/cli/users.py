"""`spamd users`"""

import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import click

from spamd.cli.options import config_option, json_option
from spamd.engine.trainer import Trainer
from spamd.engine.users import Directory
from spamd.errors import InputError
from spamd.labels import SITE
from spamd.message.inert import inert
from spamd.reports.wording import counted
from spamd.settings import Settings
from spamd.store.ledger import Ledger


@click.command()
@config_option
@json_option
@click.argument("action", type=click.Choice(["list", "export", "erase"]), default="list")
@click.argument("address", required=False)
def command(settings: Settings, as_json: bool, action: str, address: str | None) -> None:
    """List the users who have taught spamd, or export or erase one.

    `export ADDRESS` prints a line of JSON for each of that user's lessons, with the excerpt that
    is stored. `erase ADDRESS` takes them all back and leaves none of their text in the store.
    Aliases do not apply to ADDRESS.
    """
    if (action == "list") != (address is None):
        raise click.UsageError("export and erase take an ADDRESS, and list takes none")
    user = SITE if address is None else _named_user(settings, address)
    with closing(Trainer(settings)) as trainer:
        if action == "erase":
            print(f"Erased {inert(user)}, with {counted(trainer.erase(user), 'lesson')}.")
        elif action == "export":
            _export(trainer.ledger, user)
        else:
            _list(trainer.ledger, as_json)


def _named_user(settings: Settings, address: str) -> str:
    """The mail of one who has left often goes to a colleague, who must not be erased for them."""
    user = Directory(replace(settings, aliases=())).resolve(address)
    if user is None:
        raise InputError(f"{address!r} is not a user's address; `spamd users` lists them")
    return user


def _list(ledger: Ledger, as_json: bool) -> None:
    users = [totals for totals in ledger.totals() if totals.user != SITE]
    if as_json:
        for totals in users:
            print(json.dumps(totals._asdict()))
    elif users:
        print(f"{'Spam':>7} {'Ham':>7} {'KB':>7}  User")
        for user, spam, ham, size in users:
            print(f"{spam:7} {ham:7} {size / 1000:7.0f}  {inert(user)}")
    else:
        print("No user has taught a lesson yet.")


def _export(ledger: Ledger, user: str) -> None:
    if ledger.latest(user) is None:
        raise InputError(f"{user} has no lessons; `spamd users` lists those who have")
    for record, zones in ledger.excerpts(user):
        lesson = {
            "user": user,
            "digest": record.digest.hex(),
            "label": record.label,
            "source": record.source,
            "time": datetime.fromtimestamp(record.time, UTC).isoformat(timespec="seconds"),
        }
        print(json.dumps(lesson | {name: z.decode() for name, z in zones._asdict().items()}))
