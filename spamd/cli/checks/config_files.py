"""The config and the files that it names, which root may read while the daemon cannot."""

import os
from collections.abc import Iterator

from spamd.cli.checks.account import Account
from spamd.cli.checks.finding import Finding, problem
from spamd.settings import Settings


def check_config_files(settings: Settings, account: Account) -> Iterator[Finding]:
    paths = [settings.origin, *settings.aliases]
    for listener in filter(None, (settings.smtp, settings.lmtp)):
        paths += [listener.tls_certificate, listener.tls_key, listener.relay_ca]
    for path in dict.fromkeys(filter(None, paths)):
        # A file that doctor cannot read either is reported by the check that opens it.
        if os.access(path, os.R_OK, effective_ids=True) and not account.can_read(path):
            yield problem(
                f"{account.name} cannot read {path}",
                f"let {account.name} read that file and enter the folders above it",
            )
