"""A real Exim, with its own config and spool, set up by the recipe in config/exim."""

import shutil
import subprocess

import pytest

from tests.support.corpora import PROJECT
from tests.support.mail_server import HOSTNAME, MailServer
from tests.support.programs import require

CONFIG = """\
primary_hostname = {hostname}
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%s.log
local_interfaces = 127.0.0.1.{port}
exim_user = nobody
exim_group = nogroup
deliver_drop_privilege = true
keep_environment =
tls_advertise_hosts =
acl_smtp_rcpt = check_recipient
acl_smtp_data = check_data
{main}

begin acl
check_recipient:
  accept  domains = example.org
          control = dkim_disable_verify
check_data:
{data_acl}
  accept

begin routers
mailboxes:
  driver = accept
  domains = example.org
  transport = mailboxes

begin transports
mailboxes:
  driver = smtp
  protocol = lmtp
  hosts = 127.0.0.1
  port = {mailbox_port}
  allow_localhost
  hosts_try_fastopen =
  message_linelength_limit = 100000
"""


class Exim(MailServer):
    """Mail ends at the LMTP server `mailboxes`. `defer` turns on the recipe's optional lines."""

    def __init__(self, recipe, mailboxes, defer=False):
        self.program = require("exim4", PROJECT / "build/exim/usr/sbin")
        version = subprocess.run([self.program, "-C", "/dev/null", "-bV"], capture_output=True)
        if b"Content_Scanning" not in version.stdout:
            pytest.skip("needs an Exim with content scanning; .ci/unpack-exim fetches one")
        super().__init__()
        self.recipe = recipe
        self.mailboxes = mailboxes
        self.defer = defer

    def configure(self):
        (self.folder / "spool").mkdir()
        shutil.chown(self.folder / "spool", "nobody")
        data_acl = self.recipe.text("data-acl.conf")
        if self.defer:
            data_acl = data_acl.replace("# defer ", "defer ").replace("#       message", "message")
        config = self.folder / "exim.conf"
        config.write_text(
            CONFIG.format(
                hostname=HOSTNAME,
                folder=self.folder,
                port=self.port,
                main=self.recipe.text("main.conf"),
                data_acl=data_acl,
                mailbox_port=self.mailboxes.rpartition(":")[2],
            )
        )
        config.chmod(0o644)
        return [self.program, "-C", config, "-bdf"]

    @property
    def log(self):
        return super().log + "".join(log.read_text() for log in self.folder.glob("spool/*.log"))
