"""The account that the daemon runs as. Root can read anything, so doctor asks in its name."""

import os
import pwd
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from spamd.settings import Settings

CAP_DAC_READ_SEARCH = 1 << 2


class Account(NamedTuple):
    name: str
    reads_everything: bool = False  # by the capability of the drop-in for system users

    @classmethod
    def assume(cls, settings: Settings, pid: int | None) -> Self:
        """As root, take the daemon's real ids, which are those that `os.access` goes by."""
        uid, capabilities = os.getuid(), 0
        with suppress(OSError):
            uid = settings.state_dir.stat().st_uid
        if pid:
            with suppress(OSError):
                status = Path(f"/proc/{pid}/status").read_text(errors="replace")
                fields = dict(re.findall(r"^(\w+):\s*(\S+)", status, re.MULTILINE))
                uid, capabilities = int(fields["Uid"]), int(fields["CapEff"], 16)
        if os.geteuid() != 0:
            return cls(name_of(os.getuid()))
        if uid != 0:
            gid, groups = uid, []
            with suppress(KeyError):
                entry = pwd.getpwuid(uid)
                gid, groups = entry.pw_gid, os.getgrouplist(entry.pw_name, entry.pw_gid)
            os.setgroups(groups)
            os.setresgid(gid, -1, -1)
            os.setresuid(uid, -1, -1)
        return cls(name_of(uid), bool(capabilities & CAP_DAC_READ_SEARCH))

    def can_read(self, path: str | Path) -> bool:
        return self.reads_everything or os.access(path, os.R_OK)

    def can_write(self, path: str | Path) -> bool:
        return os.access(path, os.W_OK)

    def can_create(self, path: Path) -> bool:
        parent = next(parent for parent in path.parents if os.path.exists(parent))
        return parent.is_dir() and self.can_write(parent)


def name_of(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)
