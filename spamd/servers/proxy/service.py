"""What all the sessions of one listener share."""

from spamd.servers.contract import Context
from spamd.servers.proxy import tls
from spamd.servers.proxy.client import Extensions, Route
from spamd.servers.proxy.maildirs import Maildirs
from spamd.servers.proxy.outlet import Outlet
from spamd.servers.proxy.pool import Pool
from spamd.servers.proxy.relay import Relay
from spamd.servers.proxy.replies import Reply
from spamd.settings.keys import MailListener

# Those that ask nothing of us but to pass commands and bytes on as they came.
PASSED_ON = (b"8BITMIME", b"SMTPUTF8", b"DSN", b"ENHANCEDSTATUSCODES")


class Service:
    def __init__(self, context: Context, listener: MailListener, hello: str) -> None:
        self.context = context
        self.listener = listener
        self.limits = context.settings.limits
        # Postfix takes a server that goes by Postfix's own name for a mail loop.
        self.name = context.settings.hostname or f"spamd.{context.hostname}"
        self.greeting = Reply.of(f"220 {self.name} {'LMTP' if hello == 'LHLO' else 'ESMTP'} spamd")
        self.tls = tls.server_context(listener)
        self._pool = listener.relay and Pool(
            Route(
                listener.relay,
                f"{hello} {self.name}".encode(),
                self.limits.relay_seconds,
                tls.client_context(listener),
                listener.relay_name or listener.relay.host,
            )
        )

    def new_outlet(self) -> Outlet:
        return Relay(self._pool) if self._pool else Maildirs(self.context.desk)

    def offer(self, onward: Extensions, *, starttls: bool, xforward: bool) -> Reply:
        """The reply to EHLO, given what the outlet can take."""
        lines = [self.name.encode(), b"PIPELINING"]
        if b"SIZE" in onward:  # Dovecot does not offer it, and refuses a MAIL that has SIZE=
            lines.append(b"SIZE %d" % self._size_limit(onward[b"SIZE"]))
        lines += [keyword for keyword in PASSED_ON if keyword in onward]
        if starttls:
            lines.append(b"STARTTLS")
        if xforward and b"XFORWARD" in onward:
            lines.append(b"XFORWARD " + onward[b"XFORWARD"])
        return Reply.listing(250, lines)

    def _size_limit(self, theirs: bytes) -> int:
        ours = self.limits.message_bytes
        stated = int(theirs[:20]) if theirs.isdigit() else 0  # 0 is no limit (RFC 1870 section 4)
        return min(ours, stated or ours)
