"""How the store names a user: by a hash, which is safe in a path and holds no text."""

from hashlib import blake2b


def user_key(user: str) -> bytes:
    return blake2b(user.encode(errors="surrogatepass"), digest_size=16).digest()
