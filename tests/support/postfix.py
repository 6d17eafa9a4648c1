"""A real Postfix, with its own config and queue, set up by a recipe of config/postfix."""

import os
import re
import shutil
import subprocess

from tests.support.mail_server import HOSTNAME, MailServer
from tests.support.programs import require

RECIPES = ("before-queue", "after-queue", "milter", "lmtp")

MAIN_CF = """\
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = {hostname}
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks =
alias_maps =
local_header_rewrite_clients =
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
lmtp_dns_support_level = disabled
lmtp_line_length_limit = 0
default_transport = error:no mail leaves the tests
smtpd_authorized_xclient_hosts = 127.0.0.1
recipient_delimiter = +
virtual_mailbox_domains = example.org
virtual_mailbox_maps = static:exists
virtual_alias_maps = inline:{{ sales@example.org=ana@example.org }}
notify_classes =
in_flow_delay = 0
smtpd_error_sleep_time = 0
smtpd_client_event_limit_exceptions = static:all
queue_run_delay = 1s
minimal_backoff_time = 1s
maximal_backoff_time = 2s
transport_retry_time = 1s
service_throttle_time = 1s
"""

PORT_25 = "smtp inet n - n - - smtpd\n"
MASTER_CF = """\
cleanup unix       n - n - 0 cleanup
qmgr    unix       n - n 1 1 qmgr
rewrite unix       - - n - - trivial-rewrite
bounce  unix       - - n - 0 bounce
defer   unix       - - n - 0 bounce
trace   unix       - - n - 0 bounce
flush   unix       n - n - 0 flush
proxymap unix      - - n - - proxymap
error   unix       - - n - - error
retry   unix       - - n - - error
lmtp    unix       - - n - - lmtp
scache  unix       - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""
QUEUES = ("incoming", "active", "deferred")
OTHER_FOLDERS = ("bounce", "defer", "trace", "flush", "hold", "corrupt", "private", "public")


class Postfix(MailServer):
    """Mail ends at the LMTP server `mailboxes`. To Postfix, the tests' clients are strangers."""

    def __init__(self, recipe, mailboxes):
        self.postconf = require("postconf")
        super().__init__()
        self.recipe = recipe
        self.mailboxes = mailboxes

    def configure(self):
        owned = [self.folder / "queue" / name for name in QUEUES + OTHER_FOLDERS]
        for folder in [self.folder / "data", *owned]:
            folder.mkdir(parents=True)
            shutil.chown(folder, "postfix")
        (self.folder / "queue/pid").mkdir()

        main = MAIN_CF.format(folder=self.folder, hostname=HOSTNAME) + self.recipe.text("main.cf")
        if "virtual_transport" not in main:
            inet = "" if self.mailboxes.startswith("unix:") else "inet:"
            main += f"virtual_transport = lmtp:{inet}{self.mailboxes}\n"
        services = self.recipe.text("master.cf") or PORT_25
        services = re.sub(r"(?m)^smtp(?= +inet)", f"127.0.0.1:{self.port}", services)
        for name, text in (("main.cf", main), ("master.cf", MASTER_CF + services)):
            (self.folder / name).write_text(text)
            os.utime(self.folder / name, (0, 0))  # Postfix waits for a fresh file to settle

        asked = [self.postconf, "-c", self.folder, "-h", "daemon_directory"]
        daemons = subprocess.run(asked, capture_output=True, text=True, check=True).stdout.strip()
        return [f"{daemons}/master", "-d", "-c", self.folder]

    def holds_mail(self):
        """Whether Postfix still holds mail. Two looks, since a file may move during one."""
        queues = [self.folder / "queue" / name for name in QUEUES * 2]
        return any(files for queue in queues for _, _, files in os.walk(queue))
