"""Which user an address belongs to, and where that user's mailbox lies."""

import os
from contextlib import suppress
from pathlib import Path

from spamd.engine.addresses import Address, parse_address
from spamd.engine.aliases import AliasMaps, Targets
from spamd.settings import Settings

MAX_FILE_NAME_BYTES = 255


class Directory:
    """A user is a lower-case address, or a bare login name if `maildir` has no domain in it."""

    def __init__(self, settings: Settings) -> None:
        self._pattern = str(settings.maildir or "")
        self._system_users = settings.system_users
        self._delimiters = settings.recipient_delimiter
        self._aliases = AliasMaps(settings.aliases)

    def resolve(self, address: str) -> str | None:
        """The one user who gets this address's mail. None for a list, a loop or a bad address."""
        start = parse_address(address)
        if start is None or not start.local:
            return None
        if not (aliases := self._aliases.current()):
            return self._user(self._without_extension(start))
        users: set[str | None] = set()
        pending, visited = [start], {start}
        while pending and len(users) < 2:
            current = pending.pop()
            plain = self._without_extension(current)
            targets = self._targets(current, plain, aliases)
            # An entry that lists its own address is a mailbox, whoever else gets a copy.
            if not targets or current in targets or plain in targets:
                users.add(self._user(plain))
                continue
            for target in targets:
                if target is None:
                    users.add(None)
                elif target not in visited:
                    visited.add(target)
                    pending.append(target)
        return users.pop() if len(users) == 1 else None

    def owner(self, address: str) -> str | None:
        """The user whose mailbox bears this name. No alias applies to a mailbox."""
        parsed = parse_address(address)
        return self._user(parsed) if parsed else None

    def mailbox(self, user: str) -> Path | None:
        """Where `maildir` puts this user's mailbox, which need not exist."""
        parsed = parse_address(user)
        path = self._path(parsed) if parsed else None
        return Path(path) if path else None

    def _user(self, address: Address) -> str | None:
        # Such names could lead out of the mail store, so no mail server gives them a mailbox.
        if not address.local or address.local.startswith(".") or "/" in address.local:
            return None
        if self._system_users:
            return str(Address(address.local, ""))
        return str(address) if address.domain else None

    def _without_extension(self, address: Address) -> Address:
        local = address.local
        cuts = [at for delimiter in self._delimiters if (at := local.find(delimiter)) > 0]
        if not cuts or self._has_mailbox(address):  # mary-ann stays whole where "-" is a delimiter
            return address
        return Address(local[: min(cuts)], address.domain)

    def _targets(
        self, address: Address, plain: Address, aliases: dict[Address, Targets]
    ) -> Targets:
        """Look an address up in the order of virtual(5)."""
        targets = aliases.get(address) or aliases.get(plain)
        if not targets:
            targets = (
                aliases.get(Address(address.local, ""))
                or aliases.get(Address(plain.local, ""))
                or aliases.get(Address("", address.domain))
            )
            # Postfix sites shield virtual mailboxes from these, often in a map that we cannot read.
            if not targets or (not self._system_users and self._has_mailbox(plain)):
                return ()
        domain = "" if self._system_users else address.domain
        return tuple(t and Address(t.local or address.local, t.domain or domain) for t in targets)

    def _has_mailbox(self, address: Address) -> bool:
        path = self._path(address)
        return path is not None and os.path.isdir(path)

    def _path(self, address: Address) -> str | None:
        if not (self._pattern and self._user(address)):
            return None
        path = self._filled(*address)
        if "xn--" in address.domain and not os.path.isdir(path):
            with suppress(UnicodeError):
                in_unicode = self._filled(address.local, address.domain.encode().decode("idna"))
                path = in_unicode if os.path.isdir(in_unicode) else path
        longest = max(map(len, os.fsencode(path).split(b"/")))
        return path if longest <= MAX_FILE_NAME_BYTES else None

    def _filled(self, local: str, domain: str) -> str:
        return self._pattern.format(user=local, domain=domain, address=f"{local}@{domain}")
