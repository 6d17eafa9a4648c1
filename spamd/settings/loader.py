"""Reads a YAML config into `Settings`, checking each value against the type of its key."""

import dataclasses
import ipaddress
import os
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from spamd.errors import ConfigError
from spamd.settings.keys import Between, Endpoint, MailListener, Settings, default_state_dir

SYSTEM_CONFIG = Path("/etc/spamd/spamd.yaml")
STANDALONE_ADDRESS = Endpoint("127.0.0.1", 10025)


def load_settings(path: Path | None) -> Settings:
    """Read `path`, or else the system's config, or else stand alone with no mail server."""
    if path is None and os.path.lexists(SYSTEM_CONFIG):
        path = SYSTEM_CONFIG
    if path is None:
        state_dir = default_state_dir()
        return Settings(
            state_dir=state_dir,
            maildir=state_dir / "mail/{domain}/{user}",
            train_dir=state_dir / "train",
            smtp=MailListener(STANDALONE_ADDRESS, deliver="maildir"),
            standalone=True,
        )
    from spamd.settings.yaml_file import read_yaml  # a fifth of the start-up, so only on demand

    document = read_yaml(path)
    try:
        settings = settings_from({} if document is None else document, path.absolute().parent)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    return dataclasses.replace(settings, origin=path.absolute())


def settings_from(document: object, folder: Path = Path()) -> Settings:
    """Check a parsed config. Relative paths in it start at `folder`."""
    settings: Settings = _convert(document, Settings, "", folder.absolute())
    return settings


def _convert(value: object, kind: Any, key: str, folder: Path) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _section(value, kind, key, folder)
    if origin in (Union, UnionType):
        return _first_fitting(value, kind, key, folder)
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(
            _convert(item, arguments[0], f"{key}[{n}]", folder) for n, item in enumerate(items, 1)
        )
    if origin is Mapping and isinstance(value, dict):
        return {str(k): _convert(v, arguments[1], f"{key}.{k}", folder) for k, v in value.items()}
    try:
        return _scalar(value, kind, folder)
    except (ValueError, OverflowError):
        raise _mismatch(value, kind, key) from None


def _scalar(value: object, kind: Any, folder: Path) -> object:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal and value in arguments:
        return value
    if origin is Annotated and type(value) in (arguments[0], int, str):
        number = arguments[0](value)  # YAML 1.1 reads 1e-3 as a string
        low, high, ends_allowed = arguments[1]
        if low < number < high or (ends_allowed and number in (low, high)):
            return number
    if kind in (bool, str) and isinstance(value, kind):
        return value
    if isinstance(value, str) and value and "\0" not in value:
        if kind is Path:
            return folder / os.path.expanduser(value)
        if kind is Endpoint:
            return Endpoint.parse(value)
        if kind in (ipaddress.IPv4Network, ipaddress.IPv6Network):
            return kind(value, strict=False)
    raise ValueError(value)


def _first_fitting(value: object, union: Any, key: str, folder: Path) -> Any:
    kinds = [kind for kind in get_args(union) if kind is not NoneType]
    if len(kinds) == 1:
        return _convert(value, kinds[0], key, folder)
    for kind in kinds:
        try:
            return _convert(value, kind, key, folder)
        except ConfigError:
            continue
    raise _mismatch(value, union, key)


def _section(values: dict[object, object], kind: Any, key: str, folder: Path) -> Any:
    fields = {f.name: f for f in dataclasses.fields(kind) if f.metadata.get("key", True)}
    prefix = f"{key}." if key else ""
    given = {}
    for name, value in values.items():
        if not isinstance(name, str) or name not in fields:
            raise ConfigError(
                f"unknown key {prefix + str(name)!r}; the nearest valid one is "
                f"{prefix + _nearest(str(name), list(fields))!r}"
            )
        if value is None and any(map(dataclasses.is_dataclass, get_args(fields[name].type))):
            value = {}  # a listener whose lines lost their indent must not be off in silence
        if value is not None:
            given[name] = _convert(value, fields[name].type, prefix + name, folder)
    for name, field in fields.items():
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and name not in given:
            raise ConfigError(f"{key} needs `{name}`")
    try:
        return kind(**given)
    except ValueError as error:
        raise ConfigError(f"{key} {error}".lstrip()) from None


def _nearest(name: str, valid: list[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(name.lower(), valid, n=1, cutoff=0)[0]


def _mismatch(value: object, kind: Any, key: str) -> ConfigError:
    names: dict[type, str] = {list: "a list", dict: "a mapping"}
    shown = names.get(type(value)) or repr(value)[:80]
    return ConfigError(f"{key or 'the config'} must be {_describe(kind)}, not {shown}")


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_describe(k) for k in arguments if k is not NoneType))
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin is Annotated:
        bounds: Between = arguments[1]
        noun = "a whole number" if arguments[0] is int else "a number"
        words = "from {} to {}" if bounds.ends_allowed else "above {} and below {}"
        return f"{noun} {words.format(bounds.low, bounds.high)}"
    if dataclasses.is_dataclass(kind):
        return f"a mapping of keys to values, such as `{dataclasses.fields(kind)[0].name}: ...`"
    return {
        bool: "true or false",
        str: "text",
        Path: "a path",
        Endpoint: "HOST:PORT or unix:/PATH",
        ipaddress.IPv4Network: "an address or a network such as 192.0.2.0/24",
        ipaddress.IPv6Network: "an address or a network such as 192.0.2.0/24",
    }.get(kind, "a mapping of keys to values")
