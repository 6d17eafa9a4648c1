"""Debian's Dovecot on loopback, with the recipes of config/dovecot and its private modes."""

import imaplib
import os
import pwd
import shlex
import shutil
import smtplib
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.corpora import PROJECT
from tests.support.mail_server import MailServer
from tests.support.programs import free_port, require

RECIPES = PROJECT / "config" / "dovecot"
MAIL_USER = "nobody"  # stands for vmail
ACCESS_GROUP = "daemon"  # stands for the group of a spamd that runs as another user
PASSWORD = "any"

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
hostname = store.example.org
postmaster_address = postmaster@example.org
disable_plaintext_auth = no
mail_location = {location}
mail_fsync = never
mail_access_groups = {group}
mail_plugins = {plugins}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/home/%d/%n allow_all_users=yes
}}
namespace inbox {{
  inbox = yes
  separator = /
{mailboxes}
}}
service imap-login {{
  inet_listener imap {{
    port = {imap_port}
  }}
  inet_listener imaps {{
    port = 0
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp_port}
  }}
}}
plugin {{
{plugin_settings}
}}
"""


class Dovecot(MailServer):
    """`with Dovecot() as dovecot:` serves any address, and files our `spam` verdict into Junk.

    `store` is maildir, fs (a Maildir with LAYOUT=fs) or mdbox, and `compression` gz, bz2, zstd or
    lz4. With `imapsieve`, moves run `spamd learn` with the config at `dovecot.spamd_config`.
    """

    def __init__(self, store="maildir", compression=None, imapsieve=False):
        super().__init__()
        self.program = require("dovecot")
        self.store, self.compression, self.imapsieve = store, compression, imapsieve
        self.lmtp_port = free_port()
        self.lmtp_address = f"127.0.0.1:{self.lmtp_port}"

    def configure(self):
        self.maildir = f"{self.folder}/mail/{{domain}}/{{user}}"
        self.lmtp_socket = f"unix:{self.folder}/run/lmtp"
        self.spamd_config = self.folder / "spamd" / "spamd.yaml"
        for name in ("mail", "home", "spamd"):
            (self.folder / name).mkdir()
            shutil.chown(self.folder / name, MAIL_USER)
        recipes = ["lmtp.conf", "junk-2.3.conf"] + ["learn-2.3.conf"] * self.imapsieve
        config = self.folder / "dovecot.conf"
        config.write_text(self._own_settings() + "".join(map(self._recipe, recipes)))
        self._install("junk.sieve", "sieve", config)
        if self.imapsieve:
            self._install("learn.sieve", "sieve", config)
            self._install("spamd-learn", "sieve-pipe", config)
            self._install_spamd()
        return [self.program, "-F", "-c", config]

    def __exit__(self, *_):
        self.process.terminate()  # its children leave the process group
        self.process.wait()
        print(self.log)  # pytest shows it if the test has failed
        super().__exit__()

    @contextmanager
    def imap(self, user="ana@example.org"):
        with Imap("127.0.0.1", self.port, timeout=60) as client:
            client.login(user, PASSWORD)
            yield client

    def deliver(self, message, to="ana@example.org"):
        with smtplib.LMTP("127.0.0.1", self.lmtp_port, "client.example.net", timeout=60) as client:
            assert client.sendmail("bo@example.net", [to], message) == {}

    def messages(self, user, folder="INBOX"):
        """The bytes of each message in that folder, as IMAP gives them."""
        with self.imap(user) as client:
            return client.messages(folder)

    def _own_settings(self):
        account = pwd.getpwnam(MAIL_USER)
        root = f"{self.folder}/mail/%d/%n"
        locations = {"maildir": "maildir:{}", "fs": "maildir:{}:LAYOUT=fs", "mdbox": "mdbox:{}"}
        folders = ("Junk", "Trash", "Sent", "Archive")
        return CONFIG.format(
            folder=self.folder,
            location=locations[self.store].format(root),
            plugins="zlib" if self.compression else "",
            plugin_settings=f"  zlib_save = {self.compression}" if self.compression else "",
            mailboxes="\n".join(
                f"  mailbox {name} {{\n    auto = create\n  }}" for name in folders
            ),
            password=PASSWORD,
            group=ACCESS_GROUP,
            uid=account.pw_uid,
            gid=account.pw_gid,
            imap_port=self.port,
            lmtp_port=self.lmtp_port,
        )

    def _recipe(self, name):
        """A file of config/dovecot as it is, but for its paths and the mail user's name."""
        text = (RECIPES / name).read_text().replace("vmail", MAIL_USER)
        text = text.replace("/etc/dovecot", str(self.folder))
        text = text.replace("/opt/spamd/bin", str(self.folder / "bin"))
        return text.replace("/etc/spamd/spamd.yaml", str(self.spamd_config))

    def _install(self, name, folder, config):
        path = self.folder / folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(self._recipe(name))
        shutil.copymode(RECIPES / name, path)
        if path.suffix == ".sieve":
            subprocess.run([require("sievec"), "-c", config, path], check=True)

    def _install_spamd(self):
        program = self.folder / "bin" / "spamd"
        program.parent.mkdir()
        program.write_text(f'#!/bin/sh\nexec {shlex.join(unprivileged_spamd())} "$@"\n')
        program.chmod(0o755)


class Imap(imaplib.IMAP4):
    """Each of these acts on the newest message of a folder, and checks the server's answer."""

    def messages(self, folder):
        if not self._open(folder):
            return []
        return [part[1] for part in _ok(self.fetch("1:*", "BODY.PEEK[]")) if type(part) is tuple]

    def move_newest(self, source, target):
        _ok(self.xatom("MOVE", str(self._open(source)), f'"{target}"'))

    def copy_newest(self, source, target):
        _ok(self.copy(str(self._open(source)), f'"{target}"'))

    def append_newest(self, source, target):
        _ok(self.append(f'"{target}"', None, None, self.messages(source)[-1]))

    def flag_newest(self, folder, flags):
        _ok(self.store(str(self._open(folder)), "+FLAGS", f"({flags})"))

    def expunge_newest(self, folder):
        self.flag_newest(folder, r"\Deleted")
        _ok(self.expunge())

    def _open(self, folder):
        return int(_ok(self.select(f'"{folder}"'))[0])


def _ok(answer):
    status, data = answer
    assert status == "OK", answer
    return data


def unprivileged_spamd():
    """A command for this checkout's spamd that MAIL_USER can run, or skip the test."""
    # The tests' own Python may lie in root's home. Its packages then serve the system's Python.
    paths = os.pathsep.join([str(PROJECT), *(p for p in sys.path if p.endswith("-packages"))])
    for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
        command = ("/usr/bin/env", f"PYTHONPATH={paths}", python, "-m", "spamd")
        trial = subprocess.run([*as_mail_user(), *command, "--version"], capture_output=True)
        if trial.returncode == 0:
            return command
    return pytest.skip(f"needs a Python and a checkout that the user {MAIL_USER} can read")


def as_mail_user():
    account = pwd.getpwnam(MAIL_USER)
    ids = f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}"
    return require("setpriv"), *ids, "--clear-groups"
