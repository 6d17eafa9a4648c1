"""The stored form of a lesson's zones: their lengths and their text, compressed."""

import struct

import zstandard

from spamd.errors import StoreError
from spamd.message.zones import Zones

_LENGTHS = struct.Struct("<II")


class Excerpts:
    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()

    def pack(self, zones: Zones) -> bytes:
        lengths = _LENGTHS.pack(len(zones.header), len(zones.text))
        return self._compressor.compress(b"".join((lengths, *zones)))

    def unpack(self, excerpt: bytes) -> Zones:
        try:
            data = self._decompressor.decompress(excerpt)
        except zstandard.ZstdError:
            raise StoreError("a lesson in the ledger is damaged; restore a backup") from None
        header, text = _LENGTHS.unpack_from(data)
        start = _LENGTHS.size + header
        return Zones(data[_LENGTHS.size : start], data[start : start + text], data[start + text :])
