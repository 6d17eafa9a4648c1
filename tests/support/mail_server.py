"""What the Postfix and Exim harnesses share: a private folder, a process and an SMTP port."""

import os
import shutil
import signal
import smtplib
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.programs import free_port, is_listening, require_root, wait_until

HOSTNAME = "mx.example.org"


class MailServer:
    """A context manager. It takes mail for example.org, and has no way to send any elsewhere."""

    def __init__(self):
        require_root()
        self.port = free_port()

    def configure(self):
        """Fill `self.folder`, and return the command that runs the server in the foreground."""
        raise NotImplementedError

    def __enter__(self):
        # Not under pytest's folder, which the server's own user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="spamd-mta-"))
        self.folder.chmod(0o755)
        self.log_path = self.folder / "log"
        command = self.configure()
        with self.log_path.open("ab") as log:
            self.log_path.chmod(0o666)
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        wait_until(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def client(self):
        client = smtplib.SMTP("127.0.0.1", self.port, "client.example.net", timeout=60)
        client.ehlo()
        return client

    def send(self, message, to=("ana@example.org",), sender="bo@example.net"):
        with self.client() as client:
            assert client.sendmail(sender, list(to), message) == {}
