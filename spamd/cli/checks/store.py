"""The state folder, the ledger and the last lesson."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from spamd.cli.checks.account import Account
from spamd.cli.checks.finding import Finding, fine, note, problem, some_of
from spamd.errors import SpamdError, StoreError
from spamd.reports.wording import moment
from spamd.settings import Settings
from spamd.store.database import open_database
from spamd.store.ledger import Ledger
from spamd.store.names import LEDGER_FILE, has_ledger
from spamd.store.tables import TableFiles

LEAST_FREE_BYTES = 64 * 2**20


def check_store(settings: Settings, account: Account) -> Iterator[Finding]:
    folder = settings.state_dir
    if not os.path.lexists(folder) and account.can_create(folder):
        yield fine(f"{folder} will be created at the first start")
    elif not (os.path.isdir(folder) and account.can_write(folder)):
        yield problem(
            f"{account.name} cannot write to the state folder {folder}",
            f"run doctor as root or as the daemon's user, or: "
            f"install -d -m 700 -o {account.name} {folder}",
        )
        return
    else:
        yield from _check_folder(folder, account)
        yield from _check_table(folder)
    if has_ledger(settings):
        yield from _check_ledger(settings)
    else:
        yield _NO_LESSONS


_NO_LESSONS = note(
    "there are no lessons yet, so every verdict is unsure",
    "move mail into Junk, or run `spamd learn --spam` and `spamd learn --ham`",
)


def _check_folder(folder: Path, account: Account) -> Iterator[Finding]:
    mode = stat.S_IMODE(folder.stat().st_mode)
    kept = [path for name in (LEDGER_FILE, "tables") if (path := folder / name).exists()]
    if closed := [str(path) for path in kept if not account.can_write(path)]:
        yield problem(
            f"{account.name} cannot write to {some_of(closed)}", f"chown -R {account.name} {folder}"
        )
    elif mode & 0o077 and any(path.stat().st_mode & 0o077 for path in kept):
        yield problem(
            f"other users can read the excerpts of mail in {folder} (mode {mode:o})",
            f"chmod -R go= {folder}",
        )
    else:
        yield fine(f"{folder} can be written by {account.name}, and its files are private")
    if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
        yield problem(
            f"only {free // 2**20} MB are free for {folder}",
            "free some space; lessons from folders wait until there is room",
        )


def _check_table(folder: Path) -> Iterator[Finding]:
    tables = TableFiles(folder)
    try:
        if tables.site_version():
            tables.map_site()
    except StoreError as error:
        yield problem(error, "spamd rebuild")


def _check_ledger(settings: Settings) -> Iterator[Finding]:
    try:
        with closing(open_database(settings)) as database:
            ledger = Ledger(database)
            totals, last = ledger.totals(), ledger.latest()
    except SpamdError as error:
        fix = "check `database`, and that its server runs" if settings.database else ""
        yield problem(error, fix or "if it is damaged, move it aside and run `spamd restore`")
        return
    if last is None:
        yield _NO_LESSONS
        return
    spam, ham = sum(total.spam for total in totals), sum(total.ham for total in totals)
    yield fine(f"{database.name} holds {spam:,} spam and {ham:,} ham lessons")
    if not spam or not (ham or settings.ham_model == "uniform"):
        missing = "ham" if spam else "spam"
        yield note(f"with no {missing} lesson every verdict is unsure", f"spamd learn --{missing}")
    when = moment(last.time)
    yield fine(f"last lesson: {last.label} for {last.user or 'the site'}, {when} ({last.source})")
