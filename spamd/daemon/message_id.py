"""The one piece of a message that the log shows."""

import re

_FIELD = re.compile(rb"\nmessage-id:(.{1,200})")


def message_id(header_zone: bytes) -> str | None:
    found = _FIELD.search(b"\n" + header_zone)
    return found[1].decode(errors="replace").strip() if found else None
