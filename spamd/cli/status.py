"""`spamd status`"""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import click

from spamd.cli.options import config_option, json_option
from spamd.daemon.control_client import ControlClient
from spamd.errors import UnavailableError
from spamd.labels import SITE
from spamd.message.inert import inert
from spamd.reports.wording import counted, moment
from spamd.settings import Settings
from spamd.store.database import open_database
from spamd.store.ledger import Ledger
from spamd.store.names import has_ledger


@click.command()
@config_option
@json_option
def command(settings: Settings, as_json: bool) -> None:
    """Show whether the daemon runs, and what spamd has learned."""
    status = {
        "config": settings.origin and str(settings.origin),
        "state_dir": str(settings.state_dir),
        "daemon": _daemon(settings),
        "models": [spec.name for spec in settings.models],
        **_lessons(settings),
    }
    if as_json:
        print(json.dumps(status))
    else:
        for name, value in _lines(status, settings):
            print(f"{name:12} {inert(value)}")


def _daemon(settings: Settings) -> dict[str, Any] | None:
    with suppress(UnavailableError):
        return ControlClient(settings.control_socket).status()
    return None


def _lessons(settings: Settings) -> dict[str, Any]:
    totals, latest = [], None
    if has_ledger(settings):
        with closing(open_database(settings)) as database:
            ledger = Ledger(database)
            totals, latest = ledger.totals(), ledger.latest()
    return {
        "spam_lessons": sum(each.spam for each in totals),
        "ham_lessons": sum(each.ham for each in totals),
        "users": sum(each.user != SITE for each in totals),
        "last_lesson": latest
        and {n: getattr(latest, n) for n in ("time", "label", "user", "source")},
    }


def _lines(status: dict[str, Any], settings: Settings) -> Iterator[tuple[str, str]]:
    yield "Config", status["config"] or "none, so spamd stands alone"
    yield "State", status["state_dir"]
    if daemon := status["daemon"]:
        workers = counted(daemon["workers"], "worker")
        yield "Daemon", f"running since {moment(daemon['started'])}, pid {daemon['pid']}, {workers}"
        for name, address in daemon["listeners"].items():
            yield "", f"{name} on {address}"
        yield "Backlog", f"{counted(daemon['backlog'], 'message')} to look at"
    else:
        yield "Daemon", f"not running: nothing answers at {settings.control_socket}"
    spam, ham = status["spam_lessons"], status["ham_lessons"]
    users = counted(status["users"], "user")
    yield "Lessons", f"{spam:,} spam and {ham:,} ham; {users} with lessons of their own"
    needed = {"spam": not spam, "ham": not ham and settings.ham_model == "learned"}
    if lacking := " and ".join(label for label in needed if needed[label]):
        yield "", f"every verdict is `unsure` until it has learned some {lacking}"
    if last := status["last_lesson"]:
        whose = last["user"] or "the site"
        yield (
            "Last lesson",
            f"{moment(last['time'])}, {last['label']} for {whose} ({last['source']})",
        )
    for number, name in enumerate(status["models"]):
        yield "" if number else "Models", name
