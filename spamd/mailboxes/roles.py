"""What a folder is for, judged by its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from unicodedata import combining, normalize

from spamd.mailboxes import role_names
from spamd.settings.keys import Role

INBOX = "INBOX"


class Purpose(NamedTuple):
    role: Role
    archive: bool = False  # people file mail here, and delivery rules do not


def _plain(name: str) -> str:
    """Without case, accents and punctuation, which mail programs do not agree on."""
    letters = "".join(c for c in normalize("NFKD", name.casefold()) if not combining(c))
    return " ".join(re.findall(r"[^\W_]+", normalize("NFC", letters)))


def _names(text: str) -> frozenset[str]:
    return frozenset(map(_plain, text.split(",")))


_ROLES: dict[Role, frozenset[str]] = {
    "junk": _names(role_names.JUNK),
    "sent": _names(role_names.SENT),
    "drafts": _names(role_names.DRAFTS),
}
_TRASH = _names(role_names.TRASH) | _names(role_names.DOUBTFUL)
_NEGATIONS = _names(role_names.NEGATIONS)
_JUNK_STEMS = _names(role_names.JUNK_STEMS)
_TRASH_STEMS = _names(role_names.TRASH_STEMS)
_NOT_JUNK = (*_names(role_names.PROGRAMS), *(no + s for no in _NEGATIONS for s in _JUNK_STEMS))
_ARCHIVE = _names(role_names.ARCHIVE)


def folder_name(relative_path: str) -> str:
    """The name that IMAP shows, with "/" between levels, for a Maildir++ or LAYOUT=fs folder."""
    levels = [level for level in re.split(r"[./]", relative_path) if level]
    if levels[:1] == ["Maildir"]:  # `maildir` names the home, and the mail lies one level down
        levels.pop(0)
    return "/".join(map(_from_utf7, levels)) or INBOX


def _from_utf7(name: str) -> str:
    """Undo IMAP's modified UTF-7 (RFC 3501, 5.1.3). A name in UTF-8 stays as it is."""

    def decoded(run: re.Match[str]) -> str:
        with suppress(UnicodeError):
            return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&"
        return run[0]

    return re.sub(r"&([A-Za-z0-9+,]*)-", decoded, name)


def _levels(name: str) -> tuple[str, ...]:
    levels = tuple(_plain(level) or level for level in name.split("/"))
    return levels[1:] if levels[0] == "inbox" else levels


class Roles:
    """The names that spamd knows, under the config's `folders`. Subfolders inherit a role."""

    def __init__(self, overrides: Mapping[str, Role]) -> None:
        self._overrides = {_levels(folder_name(name)): role for name, role in overrides.items()}
        self.purpose = lru_cache(maxsize=4096)(self._purpose)

    def is_unwanted(self, subfolder: str) -> bool:
        """Whether the directory of this name, in a Maildir, holds mail that may be spam."""
        return self.purpose(folder_name(subfolder)).role in ("junk", "trash")

    def _purpose(self, name: str) -> Purpose:
        levels = _levels(name)
        if not levels:
            return Purpose(self._overrides.get((), "inbox"))
        role: Role = "other"
        for depth, level in enumerate(levels, 1):
            if levels[:depth] in self._overrides:
                role = self._overrides[levels[:depth]]
            elif role in ("other", "inbox"):
                role = _role_by_name(level) or role
        return Purpose(role, role == "other" and not _ARCHIVE.isdisjoint(levels))


def _role_by_name(level: str) -> Role | None:
    for role, names in _ROLES.items():
        if level in names:
            return role
    # "Old junk" and "To delete" may hold unwanted mail. As trash they teach nothing either way.
    if _mentions(level, _TRASH) or any(stem in level for stem in _TRASH_STEMS):
        return "trash"
    if _mentions(level, _NEGATIONS) or level.startswith(_NOT_JUNK):
        return None
    if _mentions(level, _ROLES["junk"]) or any(stem in level for stem in _JUNK_STEMS):
        return "trash"
    return None


def _mentions(level: str, names: frozenset[str]) -> bool:
    spaced = f" {re.sub(r'[0-9]+', ' ', level)} "
    return any(f" {name} " in spaced or (_is_unspaced(name) and name in level) for name in names)


def _is_unspaced(name: str) -> bool:
    """Whether it is in Thai or an East Asian script, where no space marks the end of a word."""
    return "\u0e00" <= name[0] <= "\u0e7f" or name[0] >= "\u3000"
