"""`spamd backup`"""

from contextlib import closing
from pathlib import Path

import click

from spamd.cli.options import config_option
from spamd.errors import InputError
from spamd.reports.output_files import check_output
from spamd.reports.wording import counted
from spamd.settings import Settings
from spamd.store.backups import write_backup
from spamd.store.database import open_database
from spamd.store.names import LEDGER_FILE, require_ledger

SQLITE_ENDINGS = ("", "-wal", "-shm")


@click.command()
@config_option
@click.argument("file", type=click.Path(path_type=Path, readable=False))
def command(settings: Settings, file: Path) -> None:
    """Save everything that spamd has learned in FILE, while it runs.

    The file holds excerpts of private mail, so only its owner may read it.
    """
    require_ledger(settings)
    ledger = (settings.state_dir / LEDGER_FILE).resolve()
    if str(file.resolve()) in [f"{ledger}{ending}" for ending in SQLITE_ENDINGS]:
        raise InputError(f"{file} is the ledger itself; name another file")
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a regular file; name a file for the backup")
    check_output(file)
    with closing(open_database(settings)) as database:
        lessons = write_backup(database, file)
    print(f"Saved {counted(lessons, 'lesson')} in {file}.")
