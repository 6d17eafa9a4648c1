"""A mail server and spamd, joined by a recipe, in front of a stand-in for the mailboxes."""

import shutil
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tests.integration.delivered import taken_apart
from tests.support.daemon import Daemon
from tests.support.exim import Exim
from tests.support.mail_server import HOSTNAME, MailServer
from tests.support.next_hop import NextHop
from tests.support.postfix import Postfix
from tests.support.programs import wait_until
from tests.support.recipes import Recipe


@dataclass
class Site:
    server: MailServer
    daemon: Daemon
    mailboxes: NextHop

    def arrivals(self, count=1):
        """Wait for that many copies, and take them out of the mailboxes, by recipient."""
        messages = self.mailboxes.messages
        try:
            wait_until(lambda: sum(len(message.recipients) for message in messages) >= count)
        except AssertionError as error:
            error.add_note(self.server.log + self.daemon.log)
            raise
        copies = [(to, taken_apart(one.data)) for one in messages for to in one.recipients]
        messages.clear()
        assert len(copies) == count
        return dict(copies)

    def carry(self, message, **envelope):
        self.server.send(message, **envelope)
        [copy] = self.arrivals().values()
        return copy


@contextmanager
def running_site(name, folder, lessons, reject=False, **server_options):
    """`lessons` is a state folder to start from. spamd greets with the mail server's own name."""
    recipe = Recipe(name)
    kind = Exim if name == "exim" else Postfix
    shutil.copytree(lessons, folder / "state")
    with ExitStack() as stack:
        mailboxes = stack.enter_context(NextHop(lmtp=True))
        server = stack.enter_context(kind(recipe, mailboxes.address, **server_options))
        keys = recipe.spamd_keys(mailboxes.address, reject)
        daemon = stack.enter_context(Daemon(folder, workers=1, hostname=HOSTNAME, **keys))
        yield Site(server, daemon, mailboxes)
