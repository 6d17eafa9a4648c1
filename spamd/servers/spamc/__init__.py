"""SpamAssassin's client protocol, as `spamc` and Exim's `spam` condition speak it."""

from spamd.servers.spamc.connection import protocol_factory

__all__ = ["protocol_factory"]
