"""`spamd restore`"""

from contextlib import closing
from pathlib import Path

import click

from spamd.cli.options import config_option
from spamd.cli.terminal import track_training
from spamd.engine.trainer import Trainer
from spamd.reports.wording import counted
from spamd.settings import Settings
from spamd.store.backups import count_lessons, open_backup
from spamd.store.names import REPLACED_FILE


@click.command()
@config_option
@click.argument("file", type=click.Path(path_type=Path, readable=False))
def command(settings: Settings, file: Path) -> None:
    """Replace everything that spamd has learned with the backup in FILE.

    It works with the daemon up or down, and from either kind of database to either.
    """
    with open_backup(file) as backup, closing(Trainer(settings, track_training)) as trainer:
        replaced = trainer.restore(backup)
        print(f"Restored {counted(count_lessons(backup), 'lesson')}.")
    if replaced:
        where = settings.state_dir / REPLACED_FILE
        print(f"The ledger before, with {counted(replaced, 'lesson')}, is now the backup {where}.")
