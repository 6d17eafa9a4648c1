"""The config: its keys and defaults, and the loader that checks a file against them."""

from spamd.settings.keys import (
    Endpoint,
    HttpListener,
    Limits,
    MailListener,
    MilterListener,
    ModelSpec,
    Network,
    Settings,
    SpamcListener,
    Thresholds,
)
from spamd.settings.loader import load_settings, settings_from

__all__ = [
    "Endpoint",
    "HttpListener",
    "Limits",
    "MailListener",
    "MilterListener",
    "ModelSpec",
    "Network",
    "Settings",
    "SpamcListener",
    "Thresholds",
    "load_settings",
    "settings_from",
]
