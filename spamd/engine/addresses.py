"""One spelling for each mail address."""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

MAX_ADDRESS_CHARACTERS = 1000

_ATOMS = re.compile(r'[^\s"(),:;<>@\[\\\]]+')
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_DOMAIN = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[(?:ipv6:)?[0-9a-f:.]+\]")


class Address(NamedTuple):
    """In lower case, unquoted, with the domain in ASCII. `name` and `@domain` each lack a part."""

    local: str
    domain: str

    def __str__(self) -> str:
        local = self.local
        if not _ATOMS.fullmatch(local):
            local = '"' + re.sub(r'["\\]', r"\\\g<0>", local) + '"'
        return f"{local}@{self.domain}" if self.domain else local


@lru_cache(maxsize=1024)
def parse_address(text: str) -> Address | None:
    """Read `local@domain`, `name` or `@domain`. None for anything else."""
    text = text.strip().lower()
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1]
    if not (0 < len(text) <= MAX_ADDRESS_CHARACTERS and text.isprintable()):
        return None
    local, at, domain = normalize("NFC", text).rpartition("@")
    if not at or domain.endswith('"'):
        local, domain = local + at + domain, ""
    elif not _DOMAIN.fullmatch(domain := _ascii_domain(domain.removesuffix("."))):
        return None
    if quoted := _QUOTED.fullmatch(local):
        local = re.sub(r"\\(.)", r"\1", quoted[1])
        return Address(local, domain) if local else None
    return Address(local, domain) if not local or _ATOMS.fullmatch(local) else None


def _ascii_domain(domain: str) -> str:
    # Python's "idna" codec is IDNA 2003, which would make straße.example into strasse.example.
    if domain.isascii():
        return domain
    return ".".join(
        label if label.isascii() else "xn--" + label.encode("punycode").decode()
        for label in domain.split(".")
    )
