"""`spamd doctor`: checks the set-up, and gives each problem with its fix."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

import click

from spamd.cli.checks.account import Account
from spamd.cli.checks.finding import PROBLEM, Finding, fine, note, problem
from spamd.cli.options import config_option, user_of
from spamd.engine.users import Directory
from spamd.errors import ConfigError
from spamd.message.inert import inert
from spamd.reports.wording import counted
from spamd.settings import Settings

COLOURS = {"ok": "green", "note": "yellow", PROBLEM: "red"}


@click.command()
@config_option
@click.option("--user", "address", metavar="ADDRESS", help="Look only at this user's mailbox.")
def command(settings: Settings, address: str | None) -> None:
    """Check the config, the store, the next hop and the mailboxes.

    Exits 1 if there is a problem. Run as root, it checks what the daemon's user may do.
    """
    problems = 0
    for heading, findings in _checks(settings, address):
        _say(heading, bold=True)
        for finding in findings:
            problems += finding.mark == PROBLEM
            _show(finding)
    click.echo(f"\nFound {counted(problems, 'problem')}." if problems else "\nAll is well.")
    raise SystemExit(1 if problems else 0)


def _checks(settings: Settings, address: str | None) -> Iterator[tuple[str, Iterable[Finding]]]:
    # Between them these load most of spamd, which `spamd --help` can do without.
    from spamd.cli.checks.config_files import check_config_files
    from spamd.cli.checks.mailboxes import check_mailboxes
    from spamd.cli.checks.servers import check_servers, daemon_status
    from spamd.cli.checks.store import check_store
    from spamd.cli.checks.train_dir import check_train_dir

    alone = note("there is no config file, so spamd stands alone", "`spamd init` writes one")
    config = [fine(f"{settings.origin} is valid") if settings.origin else alone]
    try:
        directory = Directory(settings)
    except ConfigError as error:
        config.append(problem(error, "mend that file, or take it out of `aliases`"))
        settings = replace(settings, aliases=())
        directory = Directory(settings)
    user = user_of(settings, address) or None
    status = daemon_status(settings)
    account = Account.assume(settings, status["pid"] if status else None)
    yield "Config", [*config, *check_config_files(settings, account)]
    yield "Store", check_store(settings, account)
    yield "Servers", check_servers(settings, status)
    yield "Mailboxes", check_mailboxes(settings, directory, account, user)
    if settings.train_dir:
        yield "train_dir", check_train_dir(settings.train_dir, directory, account)


def _show(finding: Finding) -> None:
    _say(f"  {finding.mark:<9}", fg=COLOURS.get(finding.mark), end="")
    click.echo(inert(finding.text))
    if finding.fix:
        click.echo(f"{'':<11}fix: {inert(finding.fix)}")


def _say(text: str, fg: str | None = None, bold: bool | None = None, end: str = "\n") -> None:
    plain = os.environ.get("NO_COLOR")
    click.echo((text if plain else click.style(text, fg=fg, bold=bold)) + end, nl=False)
