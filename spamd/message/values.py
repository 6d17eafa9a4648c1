# cython: language_level=3, binding=False
"""Decodes the value of a field: encoded words (RFC 2047) and parameters (RFC 2045 and 2231)."""

import re
from binascii import a2b_qp

from spamd.message.body import Base64
from spamd.message.charsets import UNKNOWN, WIDE, as_utf8, codec_for, is_utf8
from spamd.message.pauses import pause

ENCODED_WORD = re.compile(rb"=\?([^?\s]*)\?([bBqQ])\?([^?]*)\?=")
PARAMETER = re.compile(
    rb"""[; ]([\w*.-]+)\ ?=\ ?
    (?: "([^"\\]*(?:\\.[^"\\]*)*)
      | ([^; ]*(?:\ (?!                    # senders leave names with spaces unquoted, so go on
            [\w*.-]+=                      # up to the next parameter
          | \([^;()]*\)\ ?(?:;|$)          # or a closing comment
        )[^; ]+)*)
    )""",
    re.VERBOSE,
)
PERCENT_ESCAPE = re.compile(rb"%([0-9a-fA-F]{2})")


def decoded_value(value: bytes, codec: str = UNKNOWN) -> bytes:
    """The UTF-8 of an unfolded value. `codec` is for raw bytes that are not UTF-8."""
    pause()
    if value.find(b"\x1b$") >= 0:
        codec = codec_for(b"iso-2022-jp")
    elif codec in WIDE or is_utf8(value):
        codec = UNKNOWN
    # Neighbours in one charset are decoded together, since senders split characters across them.
    runs: list[tuple[str, list[bytes]]] = []
    at = 0
    for word in ENCODED_WORD.finditer(value):
        between = value[at : word.start()]
        if between.strip():
            runs.append((codec, [between]))
        charset, encoding, text = word.groups()
        data = Base64().decode(text) if encoding in (b"b", b"B") else a2b_qp(text, header=True)
        word_codec = codec_for(charset.partition(b"*")[0])
        if runs and runs[-1][0] == word_codec and word_codec not in ("utf_16", "utf_7"):
            runs[-1][1].append(data)
        else:
            runs.append((word_codec, [data]))
        at = word.end()
    runs.append((codec, [value[at:]]))
    return b"".join([as_utf8(b"".join(pieces), run_codec) for run_codec, pieces in runs])


def parameters(value: bytes) -> dict[bytes, bytes]:
    """The parameters of an unfolded value by lower-case name. Of two with one name, the first."""
    found: dict[bytes, bytes] = {}
    for name, quoted, bare in PARAMETER.findall(value):
        text = quoted.replace(b'\\"', b'"').replace(b"\\\\", b"\\") if quoted else bare
        found.setdefault(name.lower(), text)
    if value.find(b"*") >= 0:
        for name in {name.partition(b"*")[0] for name in found}:
            if sections := _sections(found, name):
                found[name] = _joined(sections)
    return found


def _joined(sections: list[tuple[bytes, bool]]) -> bytes:
    charset = b""
    first, escaped = sections[0]
    if escaped and first.count(b"'") >= 2:
        charset, _language, first = first.split(b"'", 2)
        sections[0] = first, True
    data = b"".join([_unescaped(text) if escaped else text for text, escaped in sections])
    return as_utf8(data, codec_for(charset))


def _sections(found: dict[bytes, bytes], name: bytes) -> list[tuple[bytes, bool]]:
    """The RFC 2231 sections of a parameter, each with whether it has percent escapes."""
    if name + b"*" in found:
        return [(found[name + b"*"], True)]
    sections: list[tuple[bytes, bool]] = []
    while True:
        key = b"%s*%d" % (name, len(sections))
        if key + b"*" in found:
            sections.append((found[key + b"*"], True))
        elif key in found:
            sections.append((found[key], False))
        else:
            return sections


def _unescaped(text: bytes) -> bytes:
    return PERCENT_ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), text)
