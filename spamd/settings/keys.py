"""Every config key, with its type, its default and the rules that tie keys together."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Address, IPv6Network
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self


class Between(NamedTuple):
    """The range that a number must lie in."""

    low: float
    high: float
    ends_allowed: bool = True


Probability = Annotated[float, Between(0, 1, ends_allowed=False)]
Seconds = Annotated[float, Between(0, 86_400, ends_allowed=False)]
Count = Annotated[int, Between(1, 2**40)]
Network = IPv4Network | IPv6Network
Role = Literal["junk", "trash", "sent", "drafts", "inbox", "other"]

HOST_NAME = r"[A-Za-z0-9_.-]+"


class Endpoint(NamedTuple):
    """`HOST:PORT`, `[IPV6]:PORT` or `unix:PATH`."""

    host: str = ""
    port: int = 0
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.startswith("unix:/"):
            return cls(path=text.removeprefix("unix:"))
        host, _, port = text.rpartition(":")
        host = host.removeprefix("[").removesuffix("]")
        if not re.fullmatch(HOST_NAME, host):
            IPv6Address(host)  # raises ValueError for anything else, such as Postfix's inet:HOST
        if not (port.isascii() and port.isdigit() and 0 < int(port) < 65536):
            raise ValueError(f"{port!r} is not a port")
        return cls(host, int(port))

    def __str__(self) -> str:
        if self.path:
            return f"unix:{self.path}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class MailListener:
    """An SMTP or LMTP listener."""

    listen: Endpoint
    relay: Endpoint | None = None
    deliver: Literal["maildir"] | None = None
    reject_above: Probability | None = None
    tls_certificate: Path | None = None  # offers STARTTLS to senders
    tls_key: Path | None = None  # default: in the certificate's file
    relay_tls: bool = False  # demands STARTTLS of the next hop, and verifies it
    relay_ca: Path | None = None  # default: the system's authorities
    relay_name: str | None = None  # the name to verify; default: the host of `relay`

    def __post_init__(self) -> None:
        if (self.relay is None) == (self.deliver is None):
            raise ValueError("needs exactly one of `relay: HOST:PORT` and `deliver: maildir`")
        if self.relay == self.listen:
            raise ValueError("relays to its own address; point `relay` at the next hop")
        if self.tls_key and not self.tls_certificate:
            raise ValueError("has `tls_key` but no `tls_certificate`")
        if (self.relay_ca or self.relay_name) and not self.relay_tls:
            raise ValueError("has `relay_ca` or `relay_name`, which need `relay_tls: true`")


@dataclass(frozen=True)
class SpamcListener:
    listen: Endpoint
    reject_above: Probability | None = None


@dataclass(frozen=True)
class MilterListener:
    listen: Endpoint
    reject_above: Probability | None = None


@dataclass(frozen=True)
class HttpListener:
    listen: Endpoint


@dataclass(frozen=True)
class Thresholds:
    ham: Probability = 0.2
    spam: Probability = 0.9

    def __post_init__(self) -> None:
        if self.ham > self.spam:
            raise ValueError("must have `ham` at or below `spam`")


@dataclass(frozen=True)
class Limits:
    message_bytes: Count = 64 * 2**20
    recipients: Count = 1000
    connections: Count = 1000  # for each worker
    idle_seconds: Seconds = 300
    relay_seconds: Seconds = 90  # for each answer of the next hop
    score_seconds: Seconds = 10
    user_lessons: Count = 10_000
    user_bytes: Count = 32 * 2**20
    site_lessons: Count = 1_000_000  # everyone's lessons together
    site_bytes: Count = 4 * 2**30
    delivery_days: Count = 30


@dataclass(frozen=True)
class ModelSpec:
    kind: Literal["M1", "M2", "M3", "M4"]
    unit: Literal["char", "word"] = "word"
    zone: Literal["header", "text", "markup", "body", "all"] = "all"
    order: Annotated[int, Between(1, 7)] = 1
    fit: Literal["counts", "errors"] = "counts"
    smoothing: Annotated[float, Between(0, 1e9, ends_allowed=False)] = 1.0

    def __post_init__(self) -> None:
        if self.order != 1 and self.kind != "M4":
            raise ValueError("sets `order`, which only M4 has")

    @property
    def name(self) -> str:
        order = f" order {self.order}" if self.order > 1 else ""
        smoothing = f" smoothing {self.smoothing:g}" if self.smoothing != 1 else ""
        return f"{self.kind} {self.unit}{order} {self.zone} {self.fit}{smoothing}"


DEFAULT_MODELS = (
    ModelSpec("M4", "char", "header", order=5, fit="errors"),
    ModelSpec("M4", "char", "text", order=2, fit="errors"),
    ModelSpec("M1", "word", "body", fit="errors"),
)
MAX_MODELS = 32


def default_state_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "spamd"


@dataclass(frozen=True)
class Settings:
    state_dir: Path = field(default_factory=default_state_dir)
    maildir: Path | None = None  # with {user}, {domain} or {address} in it
    train_dir: Path | None = None
    control: Path | None = None
    database: str | None = None
    smtp: MailListener | None = None
    lmtp: MailListener | None = None
    spamc: SpamcListener | None = None
    milter: MilterListener | None = None
    http: HttpListener | None = None
    hostname: str | None = None
    allow: tuple[Network, ...] = ()  # served besides loopback and Unix peers
    trusted: tuple[Network | Literal["unix"], ...] = ()  # may teach with TELL
    workers: Annotated[int, Between(1, 256)] = 2
    limits: Limits = Limits()
    log_format: Literal["plain", "json"] = "plain"
    aliases: tuple[Path, ...] = ()
    recipient_delimiter: str = "+"
    folders: Mapping[str, Role] = field(default_factory=dict)
    keep_days: Annotated[float, Between(0, 36_500)] = 3  # read mail kept this long is ham
    prior: Probability | Literal["auto"] = "auto"
    thresholds: Thresholds = Thresholds()
    ham_model: Literal["learned", "uniform"] = "learned"
    combine: Literal["stacked", "average", "map", "ml"] = "stacked"
    models: tuple[ModelSpec, ...] = DEFAULT_MODELS
    # The file that these settings came from. Without one, spamd stands alone.
    origin: Path | None = field(default=None, metadata={"key": False})
    standalone: bool = field(default=False, metadata={"key": False})

    def __post_init__(self) -> None:
        if self.lmtp and self.lmtp.reject_above is not None:
            raise ValueError(
                "lmtp.reject_above would bounce mail to forged senders; "
                "reject on the smtp or milter listener, before the queue"
            )
        for name, listener in (("smtp", self.smtp), ("lmtp", self.lmtp)):
            if listener and listener.deliver and not self.maildir:
                raise ValueError(f"{name}.deliver needs `maildir`, which says where mailboxes lie")
        if self.database and not self.database.startswith(("postgresql://", "postgres://")):
            raise ValueError("database must start with postgresql://; leave it out for SQLite")
        if self.hostname and not re.fullmatch(HOST_NAME, self.hostname):
            raise ValueError(
                f"hostname must be an ASCII name such as mx.example.org, not {self.hostname!r}"
            )
        if not 0 < len(self.models) <= MAX_MODELS:
            raise ValueError(f"models must list from 1 to {MAX_MODELS} models")
        if len(set(self.models)) < len(self.models):
            raise ValueError("models lists the same model twice")
        if self.maildir:
            self._check_maildir(str(self.maildir))

    @staticmethod
    def _check_maildir(pattern: str) -> None:
        rest = pattern.replace("{user}", "").replace("{domain}", "").replace("{address}", "")
        if "{" in rest or "}" in rest or not ("{user}" in pattern or "{address}" in pattern):
            raise ValueError(
                "maildir needs {user} or {address}, and may have {domain}, "
                "as in /var/vmail/{domain}/{user}"
            )

    @property
    def system_users(self) -> bool:
        """Whether a user is a login name: mailboxes then have no domain."""
        pattern = str(self.maildir or "{domain}")
        return "{domain}" not in pattern and "{address}" not in pattern

    @property
    def control_socket(self) -> Path:
        return self.control or self.state_dir / "control.sock"
