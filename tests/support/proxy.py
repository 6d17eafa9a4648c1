"""The SMTP or LMTP proxy in a thread of the test, between a `Sender` and a `NextHop`."""

from contextlib import ExitStack

from tests.support.listener import Listener
from tests.support.next_hop import NextHop
from tests.support.sender import Sender


class Proxy(Listener):
    """`hop` holds the options of the next hop."""

    def __init__(self, protocol, listener=(), hop=(), **options):
        self.lmtp = protocol == "lmtp"
        with ExitStack() as stack:
            self.hop = stack.enter_context(NextHop(self.lmtp, **dict(hop)))
            onward = {} if "deliver" in listener else {"relay": self.hop.address}
            super().__init__(protocol, onward | dict(listener), **options)
            self.push(stack.pop_all())

    def connect(self, hello=True):
        sender = self.enter_context(Sender(self.address, self.lmtp))
        if hello:
            sender.hello()
        return sender
