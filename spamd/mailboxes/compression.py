"""Undoes the compression of a mail file a little at a time, so that a bomb cannot fill memory."""

import io
from collections.abc import Iterator
from typing import IO

CHUNK = 256 * 1024
GZIP = b"\x1f\x8b"
BZIP2 = b"BZh"
XZ = b"\xfd7zXZ\x00"
ZSTD = b"\x28\xb5\x2f\xfd"
DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
MAGICS = (GZIP, BZIP2, XZ, ZSTD, DOVECOT_LZ4)

LARGEST_LZ4_BLOCK = 1024 * 1024  # Dovecot reads none larger
# Zstandard cannot be told how much to give, and 4 bytes can hold 128 KB.
ZSTD_STEP = 256


class Rewound(io.RawIOBase):
    """A stream that cannot seek, with the bytes that were read from it put back."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._sources = (io.BytesIO(head), rest)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        head, rest = self._sources
        data = head.read(len(buffer)) or rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def plain_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The content, compressed or not. Raises OSError if it is damaged or cut short."""
    head = stream.read(CHUNK)
    if not head.startswith(MAGICS):
        yield head
        yield from _chunks(stream)
        return
    try:
        yield from _decompressed(head, io.BufferedReader(Rewound(head, stream)))
    except Exception as error:  # each library has errors of its own
        raise OSError(f"cannot be decompressed ({error})") from error


def _decompressed(head: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    # Imported here, since most commands meet no compressed file.
    if head.startswith(GZIP):
        import gzip

        return _chunks(gzip.GzipFile(fileobj=stream))
    if head.startswith(BZIP2):
        import bz2

        return _chunks(bz2.BZ2File(stream))
    if head.startswith(XZ):
        import lzma

        return _chunks(lzma.LZMAFile(stream))
    return _zstd_chunks(stream) if head.startswith(ZSTD) else _lz4_chunks(stream)


def _chunks(stream: IO[bytes] | io.BufferedIOBase, size: int = CHUNK) -> Iterator[bytes]:
    return iter(lambda: stream.read(size), b"")


def _zstd_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The library's own stream reader takes a file that was cut short for a whole one."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    for data in _chunks(stream, ZSTD_STEP):
        while data:
            if frame.eof:
                frame = decompressor.decompressobj()
            yield frame.decompress(data)
            data = frame.unused_data
    if not frame.eof:
        raise EOFError("it is cut short")


def _lz4_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """After the magic comes the largest size of a block, then each block behind its length."""
    import lz4.block

    stream.read(len(DOVECOT_LZ4))
    largest = int.from_bytes(stream.read(4))
    for prefix in _chunks(stream, 4):
        size = int.from_bytes(prefix)
        if not 0 < size <= LARGEST_LZ4_BLOCK or largest > LARGEST_LZ4_BLOCK:
            raise ValueError("a block has an impossible size")
        block = stream.read(size)
        if len(block) < size:
            raise EOFError("it is cut short")
        yield lz4.block.decompress(block, uncompressed_size=largest)
