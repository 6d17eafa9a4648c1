"""`spamd rebuild`"""

from contextlib import closing

import click

from spamd.cli.options import config_option
from spamd.cli.terminal import track_training
from spamd.engine.trainer import Trainer
from spamd.reports.wording import counted
from spamd.settings import Settings
from spamd.store.backups import count_lessons
from spamd.store.names import require_ledger


@click.command()
@config_option
def command(settings: Settings) -> None:
    """Train every table again from the ledger, with the config's models.

    Mail is scored with the old tables until the new ones are whole.
    """
    require_ledger(settings)
    with closing(Trainer(settings, track_training)) as trainer:
        trainer.rebuild()
        print(f"Rebuilt the tables from {counted(count_lessons(trainer.database), 'lesson')}.")
