"""A daemon with every listener that these tests talk to, and ways to talk to them."""

import re
import smtplib
import socket
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

from spamd.daemon.control_client import ControlClient
from spamd.labels import Label
from tests.support.daemon import Daemon
from tests.support.mail import ham, spam, write_all
from tests.support.programs import SPAMD, free_port
from tests.support.spamc_client import ask

ANA = "ana@example.org"
SENDER = "bo@example.net"


def local(port):
    return f"127.0.0.1:{port}"


class Node(Daemon):
    def __init__(self, folder, hop, command=SPAMD, **keys):
        self.hop = hop
        self.ports = {name: free_port() for name in ("smtp", "spamc", "http")}
        self.state = folder / "state"
        self.keys = {name: {"listen": local(port)} for name, port in self.ports.items()}
        self.keys["smtp"]["relay"] = hop.address
        self.keys |= keys
        super().__init__(folder, command, **self.keys)

    def change(self, **keys):
        self.reload(**self.keys | keys)

    def connect(self):
        client = smtplib.SMTP("127.0.0.1", self.ports["smtp"], "client.example", timeout=60)
        client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.ehlo()
        return client

    def send(self, message, to=ANA, client=None):
        """Send it through the proxy, and return the verdict that it reached the next hop with."""
        if client is None:
            with self.connect() as client:
                return self.send(message, to, client)
        client.sendmail(SENDER, to, message)
        data = next(m.data for m in reversed(self.hop.messages) if m.data.endswith(message))
        return re.search(rb"X-Spam-Verdict: (\w+)", data)[1].decode()

    def probability(self, message, user=ANA):
        """As a worker gives it, or None if it cannot score."""
        reply = ask(self.ports["spamc"], "PROCESS", message, User=user)
        found = re.search(rb"X-Spam-Probability: ([\d.]+)", reply.body)
        return found and float(found[1])

    def control(self):
        return ControlClient(self.state / "control.sock")

    def teach(self, message, label=Label.SPAM, address=ANA):
        return self.control().teach(message, label, address)

    def train(self, each=20):
        for label, make in (("ham", ham), ("spam", spam)):
            self.run("learn", f"--{label}", write_all(self.folder / label, map(make, range(each))))

    def get(self, path, method="GET"):
        connection = HTTPConnection("127.0.0.1", self.ports["http"], timeout=60)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        named = [sample for sample in samples if sample.name == f"spamd_{name}"]
        assert named, f"there is no metric spamd_{name}"
        return sum(sample.value for sample in named if labels.items() <= sample.labels.items())


def make_maildir(path):
    for folder in (path, path / ".Junk"):
        for part in ("cur", "new", "tmp"):
            (folder / part).mkdir(parents=True)
    return path


def file_as_junk(maildir, name, message):
    """Let the message appear whole in Junk, as it does when a user moves it there."""
    (maildir / "tmp" / name).write_bytes(message)
    (maildir / "tmp" / name).rename(maildir / ".Junk/cur" / f"{name}:2,S")
