"""The folders of `train_dir`."""

import os
from collections.abc import Iterator
from pathlib import Path

from spamd.cli.checks.account import Account
from spamd.cli.checks.finding import Finding, fine, note, problem, some_of
from spamd.engine.users import Directory
from spamd.labels import Label
from spamd.mailboxes.walk import files_under
from spamd.mailboxes.watcher.finder import train_folders
from spamd.reports.wording import counted


def check_train_dir(train_dir: Path, directory: Directory, account: Account) -> Iterator[Finding]:
    if not os.path.lexists(train_dir) and account.can_create(train_dir):
        yield fine(f"{train_dir} will be created at the first start")
        return
    if not (os.path.isdir(train_dir) and account.can_read(train_dir)):
        yield problem(
            f"{account.name} can neither read nor create the folder {train_dir}",
            f"install -d -m 700 -o {account.name} {train_dir}",
        )
        return
    folders = dict(train_folders(train_dir, directory))
    trays = [f"{f}/{label}" for f, user in folders.items() if user is not None for label in Label]
    trays = [tray for tray in trays if os.path.isdir(tray) and not os.path.islink(tray)]
    files = [found for tray in trays for found in files_under(tray)]
    yield fine(f"{train_dir} holds {counted(len(files), 'file')} to learn from")
    if closed := [path for path, error in files if error or not account.can_read(path)]:
        yield problem(
            f"{account.name} has no permission to read {some_of(closed)}",
            f"chown -R {account.name} {train_dir}",
        )
    if nameless := sorted(folder for folder, user in folders.items() if user is None):
        yield problem(
            f"nothing is learned from {some_of(nameless)}",
            "name a folder spam, ham, or for one user's address with spam and ham inside it",
        )
    paths = [
        path for folder in folders if account.can_read(folder) for path in Path(folder).iterdir()
    ]
    links = [str(path) for path in paths if path.is_symlink() and path.is_dir()]
    if links := links + [path for path, _ in files if os.path.islink(path)]:
        yield problem(
            f"symbolic links are not followed: {some_of(links)}",
            "put the mail itself there, or give it to `spamd learn`",
        )
    if loose := [str(path) for path in paths if path.is_file() and not path.name.startswith(".")]:
        yield note(f"{some_of(loose)}: not learned", "move it into a spam or a ham folder")
