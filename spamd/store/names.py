"""How the store names things."""

from hashlib import blake2b

LEDGER_FILE = "ledger.db"


def user_key(user: str) -> bytes:
    """A hash, which is safe in a path and holds no text."""
    return blake2b(user.encode(errors="surrogatepass"), digest_size=16).digest()
