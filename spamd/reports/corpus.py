"""Reads the index of a corpus in the TREC layout: one `spam PATH` or `ham PATH` a line."""

from pathlib import Path

from spamd.errors import InputError
from spamd.labels import Label


def read_index(index: Path) -> list[tuple[Path, Label]]:
    """The messages in the index's order. Their paths are relative to the index's folder."""
    entries = []
    with index.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            match line.strip().split(maxsplit=1):
                case []:
                    continue
                case [label, name] if label.lower() in ("spam", "ham") and "\0" not in name:
                    entries.append((index.parent / name, Label(label.lower())))
                case _:
                    raise InputError(f"{index}, line {number}: expected `spam PATH` or `ham PATH`")
    return entries
