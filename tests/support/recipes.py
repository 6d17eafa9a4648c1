"""The files in config/, as an administrator would paste them but for ports and paths."""

import re

import yaml

from tests.support.corpora import PROJECT
from tests.support.programs import free_port

DOVECOT_LMTP = "unix:/run/dovecot/lmtp"


class Recipe:
    """`Recipe("postfix/milter")`. Each port that its files name becomes a free one."""

    def __init__(self, name):
        self.folder = PROJECT / "config" / name
        self.ports = {port: free_port() for port in (7830, 10024, 10025, 10026, 10027)}

    def text(self, file):
        path = self.folder / file
        pattern = r"\b(" + "|".join(map(str, self.ports)) + r")\b"
        text = path.read_text() if path.exists() else ""
        return re.sub(pattern, lambda match: str(self.ports[int(match[0])]), text)

    def spamd_keys(self, dovecot=DOVECOT_LMTP, reject=False):
        """The keys for `Daemon`. `reject` turns on the line that sets reject_above."""
        text = self.text("spamd.yaml").replace(DOVECOT_LMTP, dovecot)
        if reject:
            text = re.sub("# reject_above: .*", "reject_above: 0.95", text)
        return yaml.safe_load(text)
