# cython: language_level=3, binding=False
"""From a charset that a message names to text."""

import re
from encodings.aliases import aliases
from functools import lru_cache

import cython
from cython import Py_ssize_t, p_const_uchar

from spamd.message.pauses import pause

UNKNOWN = ""
LONGEST_NAME = 40
BAD_BYTE_SECONDS = 1e-7  # what Python takes to replace a byte that the charset lacks

# Mail that names a narrow charset often uses a wider one, so mail readers decode with that.
WIDER = {
    "latin_1": "cp1252",
    "iso8859_1": "cp1252",
    "iso8859_9": "cp1254",
    "iso8859_11": "cp874",
    "tis_620": "cp874",
    "windows_874": "cp874",
    "iso_8859_8_i": "iso8859_8",
    "gb2312": "gb18030",
    "gb_2312_80": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "ks_c_5601_1987": "cp949",
    "shift_jis": "cp932",
    "sjis": "cp932",
    "windows_31j": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
    "iso2022_jp_1": "iso2022_jp_ext",
    "iso2022_jp_2": "iso2022_jp_ext",
}
WIDE = frozenset({"utf_16", "utf_16_be", "utf_16_le", "utf_32", "utf_32_be", "utf_32_le"})
NOT_ASCII = WIDE | {"utf_7", "hz", "iso2022_jp_ext", "iso2022_kr"}

# Only these names ever reach Python, whose other codecs include zlib, punycode and unicode_escape,
# and which remembers every name that it is asked for.
CODECS = frozenset(
    {
        *NOT_ASCII,
        *WIDER.values(),
        *(f"iso8859_{part}" for part in (2, 3, 4, 5, 6, 7, 10, 13, 14, 15, 16)),
        *(f"cp{page}" for page in (437, 850, 852, 855, 866, *range(1250, 1259))),
        *("utf_8", "koi8_r", "koi8_u", "euc_jp", "big5hkscs", "mac_roman", "mac_cyrillic"),
    }
)


def codec_for(charset: bytes) -> str:
    return _codec_for(charset[:LONGEST_NAME])


@lru_cache(maxsize=256)
def _codec_for(charset: bytes) -> str:
    label = re.split("[ (]", charset.decode("latin-1").lower().strip("'\" "))[0]
    name = re.sub("[^a-z0-9]+", "_", label.removeprefix("x-"))
    name = aliases.get(name, name)
    name = WIDER.get(name, name)
    return name if name in CODECS else UNKNOWN


def as_utf8(data: bytes, codec: str) -> bytes:
    """Valid UTF-8. With no usable charset, mail is UTF-8 if it can be, or else Windows-1252."""
    if data.isascii() and codec not in NOT_ASCII:
        return data
    if codec in (UNKNOWN, "utf_8") and is_utf8(data):
        return data
    pause((len(data) if codec in NOT_ASCII else count_beyond_ascii(data)) * BAD_BYTE_SECONDS)
    return data.decode(codec or "cp1252", "replace").encode(errors="replace")


@cython.cfunc
def count_beyond_ascii(text: bytes) -> Py_ssize_t:
    data = cython.cast(p_const_uchar, text)
    count: Py_ssize_t = 0
    at: Py_ssize_t
    for at in range(len(text)):
        count += data[at] >> 7
    return count


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
