"""One daemon with every listener, and one way to send a message through any of them."""

import shutil
from contextlib import ExitStack

from tests.integration.delivered import taken_apart
from tests.integration.tastes import ANA
from tests.support.daemon import Daemon
from tests.support.milter_client import MilterClient, greeting
from tests.support.next_hop import NextHop
from tests.support.programs import SPAMD, free_port
from tests.support.sender import Sender
from tests.support.spamc_client import ask

INTERFACES = ("smtp", "lmtp", "milter", "spamc")


class Interfaces(ExitStack):
    def __init__(self, folder, lessons, command=SPAMD, **keys):
        super().__init__()
        shutil.copytree(lessons, folder / "state")
        self.ports = {name: free_port() for name in INTERFACES}
        self.hops = {name: self.enter_context(NextHop(name == "lmtp")) for name in ("smtp", "lmtp")}
        keys |= {name: {"listen": f"127.0.0.1:{port}"} for name, port in self.ports.items()}
        for name, hop in self.hops.items():
            keys[name]["relay"] = hop.address
        self.daemon = self.enter_context(Daemon(folder, command, workers=1, **keys))

    def carry(self, via, message, to=ANA):
        """The message as it comes out, taken apart."""
        port = self.ports[via]
        if via == "spamc":
            return taken_apart(ask(port, "PROCESS", message, User=to).body)
        if via == "milter":
            with MilterClient(port) as client:
                client.say(greeting())
                return taken_apart(client.send(message, to=[to]))
        with Sender(f"127.0.0.1:{port}", lmtp=via == "lmtp") as sender:
            sender.hello()
            sender.send(message, to)
        return taken_apart(self.hops[via].messages.pop().data)
