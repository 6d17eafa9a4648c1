"""Reads Postfix's virtual(5) and aliases(5) source files, and again whenever they change."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import monotonic

from spamd.engine.addresses import Address, parse_address
from spamd.errors import ConfigError

RECHECK_SECONDS = 1.0

Targets = tuple[Address | None, ...]  # None is a command, a file or an :include: list

_WORD = r'(?:"(?:[^"\\]|\\.)*"|[^\s"{}])+'
_ENTRY = re.compile(rf"({_WORD.format(':')})(?:\s*:\s*|\s+)(.*)")
_TARGET = re.compile(_WORD.format(","))


class AliasMaps:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._checked = monotonic()
        self._versions = self._file_versions()
        self._entries = self._read()

    def current(self) -> dict[Address, Targets]:
        if self._paths and monotonic() - self._checked > RECHECK_SECONDS:
            self._checked = monotonic()
            if (versions := self._file_versions()) != self._versions:
                self._versions = versions
                self._reload()
        return self._entries

    def _reload(self) -> None:
        try:
            self._entries = self._read()
        except ConfigError as error:
            import logging  # only a daemon lives long enough to get here

            logging.getLogger(__name__).warning("%s; keeping the aliases as they were", error)

    def _file_versions(self) -> list[tuple[int, int, int]]:
        found = (os.stat(path) for path in self._paths if os.path.exists(path))
        return [(status.st_ino, status.st_size, status.st_ctime_ns) for status in found]

    def _read(self) -> dict[Address, Targets]:
        entries: dict[Address, Targets] = {}
        for path in self._paths:
            for name, targets in _read_map(path):
                entries.setdefault(name, targets)  # the first wins, as in Postfix
        return entries


def _read_map(path: Path) -> Iterator[tuple[Address, Targets]]:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ConfigError(f"cannot read the alias map {path}: {error.strerror}") from None
    if "\0" in text:
        raise ConfigError(f"{path} is not text; name the map's source file, not postmap's output")
    for number, line in _logical_lines(text):
        entry = _ENTRY.fullmatch(line)
        name = parse_address(entry[1]) if entry else None
        targets = tuple(_targets(entry[2])) if entry else ()
        if not (name and targets) or line.startswith("/"):
            raise ConfigError(
                f"{path}, line {number}: expected `ADDRESS TARGET` or `NAME: TARGET`, "
                f"not {line[:80]!r}"
            )
        yield name, targets


def _logical_lines(text: str) -> list[tuple[int, str]]:
    """Drop comments, and join each indented line to the one before."""
    lines: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if not content or content.startswith("#"):
            continue
        if not (lines and line[0].isspace()):
            lines.append((number, []))
        lines[-1][1].append(re.split(r"\s#", content, maxsplit=1)[0])
    return [(number, " ".join(pieces)) for number, pieces in lines]


def _targets(text: str) -> Iterator[Address | None]:
    for word in _TARGET.findall(text):
        is_mailbox = not word.lstrip('"').startswith(("|", "/", ":"))
        yield parse_address(word.removeprefix("\\")) if is_mailbox else None
