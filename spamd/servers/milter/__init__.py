"""The milter protocol, versions 2 to 6, as Postfix and Sendmail speak it."""

from spamd.servers.milter.connection import protocol_factory

__all__ = ["protocol_factory"]
