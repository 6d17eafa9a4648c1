"""How the store names things."""

import os
from functools import lru_cache
from hashlib import blake2b

from spamd.errors import InputError
from spamd.settings import Settings

LEDGER_FILE = "ledger.db"
REPLACED_FILE = "before-restore.db"  # a backup of what the last restore replaced


def has_ledger(settings: Settings) -> bool:
    """Whether there is one to open, without making it."""
    try:
        return bool(settings.database or os.stat(settings.state_dir / LEDGER_FILE))
    except FileNotFoundError:
        return False


def require_ledger(settings: Settings) -> None:
    if not has_ledger(settings):
        raise InputError(f"{settings.state_dir} holds no ledger; is this the right config?")


@lru_cache  # each lesson of a batch asks several times
def user_key(user: str) -> bytes:
    """A hash, which is safe in a path and holds no text."""
    return blake2b(user.encode(errors="surrogatepass"), digest_size=16).digest()
