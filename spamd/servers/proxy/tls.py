"""Loads a listener's TLS files."""

import ssl
from typing import NoReturn

from spamd.errors import ConfigError
from spamd.settings.keys import MailListener


def server_context(listener: MailListener) -> ssl.SSLContext | None:
    """For STARTTLS from senders."""
    if listener.tls_certificate is None:
        return None
    key = listener.tls_key or listener.tls_certificate

    def refuse_password() -> NoReturn:  # OpenSSL would ask at the terminal
        raise ConfigError(f"the TLS key {key} has a passphrase; store it without one")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(listener.tls_certificate, key, refuse_password)
    except OSError as error:
        cause = "they are no matching pair in PEM form" if isinstance(error, ssl.SSLError) else ""
        raise ConfigError(
            f"cannot load the TLS certificate {listener.tls_certificate} with the key in {key}: "
            f"{cause or error.strerror}"
        ) from None
    return context


def client_context(listener: MailListener) -> ssl.SSLContext | None:
    """For STARTTLS to the next hop, whose certificate and name it verifies."""
    if not (listener.relay and listener.relay_tls):
        return None
    if not (listener.relay_name or listener.relay.host):
        raise ConfigError(f"relay_tls to {listener.relay} needs `relay_name`, the name to verify")
    try:
        return ssl.create_default_context(cafile=listener.relay_ca)
    except OSError as error:
        cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else ""
        raise ConfigError(
            f"cannot load relay_ca {listener.relay_ca}: {cause or error.strerror}"
        ) from None
