"""`spamd score`"""

import json
import sys
from io import TextIOWrapper

import click

from spamd.cli.batch import Batch
from spamd.cli.options import config_option, json_option, paths_argument, user_of, user_option
from spamd.engine.scorer import open_scorer
from spamd.message.inert import inert
from spamd.message.zones import read_zones
from spamd.settings import Settings


@click.command()
@config_option
@user_option
@json_option
@paths_argument
def command(settings: Settings, address: str | None, as_json: bool, paths: tuple[str, ...]) -> None:
    """Score mail: a line for each message.

    A PATH is a file, a folder, a Maildir, an mbox, or - for standard input.
    """
    user = user_of(settings, address)
    scorer = open_scorer(settings, user).snapshot(user)
    batch = Batch(settings, paths)
    in_terminal = sys.stdout.isatty()  # where the lines themselves show the progress
    if isinstance(sys.stdout, TextIOWrapper) and not in_terminal:
        sys.stdout.reconfigure(write_through=False)  # even under PYTHONUNBUFFERED
    for name, message in batch.messages(None if in_terminal else "Scoring"):
        verdict, probability, log_odds = scorer.score(read_zones(message), user)
        if as_json:
            score = {"probability": probability, "log_odds": log_odds, "verdict": verdict}
            line = json.dumps({"path": name, **score})
        else:
            line = f"{probability:.4f} {verdict:6} {inert(name)}"
        sys.stdout.write(line + "\n")
    batch.end()
