"""Finds the mailboxes that the `maildir` pattern stands for."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from spamd.engine.users import Directory

_PLACEHOLDER = re.compile(r"\{(user|domain|address)\}")


class Store(NamedTuple):
    mailboxes: dict[str, str]  # the user of each path
    branches: list[str]  # the directories in which another mailbox could appear
    unreadable: list[OSError]


def find_mailboxes(pattern: Path, directory: Directory) -> Store:
    store = Store({}, [], [])
    found: list[tuple[str, dict[str, str]]] = [("", {})]
    for level in pattern.absolute().parts[1:]:
        found = [child for parent in found for child in _children(*parent, level, store)]
    for path, names in found:
        address = names.get("address") or "@".join(
            names[part] for part in ("user", "domain") if part in names
        )
        if user := directory.owner(address):
            store.mailboxes[path] = user
    return store


def _children(
    parent: str, names: dict[str, str], level: str, store: Store
) -> list[tuple[str, dict[str, str]]]:
    """The directories in `parent` that fit this level, and what they make of its placeholders."""
    try:
        if not (placeholders := _PLACEHOLDER.findall(level)):
            os.stat(f"{parent}/{level}/")
            return [(f"{parent}/{level}", names)]
        shape = re.compile("(.+)".join(map(re.escape, _PLACEHOLDER.split(level)[::2])))
        with os.scandir(parent or "/") as entries:
            store.branches.append(parent or "/")
            return [
                (entry.path, names | dict(zip(placeholders, match.groups(), strict=True)))
                for entry in entries
                if (match := shape.fullmatch(entry.name)) and entry.is_dir()
            ]
    except (FileNotFoundError, NotADirectoryError):
        store.branches.append(parent or "/")
    except OSError as error:
        store.unreadable.append(error)
    return []
