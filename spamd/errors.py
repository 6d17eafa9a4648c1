"""Errors for the operator. Each is one line that names the cause and, where it can, the fix."""


class SpamdError(Exception):
    """A command prints this line and exits with `exit_code`, with no traceback."""

    exit_code = 1


class ConfigError(SpamdError):
    """The config, or a file that it names, cannot be used."""

    exit_code = 78  # EX_CONFIG


class InputError(SpamdError):
    """One input cannot be read. A batch reports it and goes on."""


class StoreError(SpamdError):
    """The ledger or a table cannot be used."""


class UnavailableError(StoreError):
    """The store is out of reach for now, so the same call may work later."""

    exit_code = 75  # EX_TEMPFAIL


class ProtocolError(SpamdError):
    """A peer broke the protocol."""
