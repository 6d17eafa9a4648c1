"""What a file or an mbox puts before a message."""

import re

BOM = b"\xef\xbb\xbf"
ENVELOPE = re.compile(rb"From (?![ \t]*:)[^\n]*\n")  # "From :" is an old form of the field


def without_envelope(data: bytes) -> bytes:
    """Drop a byte-order mark and an mbox `From ` line."""
    data = data.removeprefix(BOM)
    envelope = ENVELOPE.match(data)
    return data[envelope.end() :] if envelope else data
