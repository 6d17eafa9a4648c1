"""Published tables: files that are replaced whole, which scorers map or read without a lock."""

import mmap
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from spamd.errors import StoreError
from spamd.store import files
from spamd.store.files import Bytes

MAGIC = b"spamd table\n"
FORMAT = 1
_HEAD = struct.Struct("<12sIIIQ")  # magic, format, checksum, then the sizes of summary and body
_ALIGNMENT = 64


class DamagedTableError(StoreError):
    """A table is not as it was written. The ledger can make it again."""


class Contents(NamedTuple):
    summary: str
    body: memoryview


class Version(NamedTuple):
    """Tells one state of a file from another."""

    inode: int
    size: int
    changed: int


def pack(summary: str, body: Bytes) -> list[Bytes]:
    text = summary.encode()
    text += b" " * (-(_HEAD.size + len(text)) % _ALIGNMENT)
    return [_HEAD.pack(MAGIC, FORMAT, crc32(body, crc32(text)), len(text), len(body)), text, body]


def unpack(data: Bytes | mmap.mmap, name: object, *, verify: bool = True) -> Contents:
    view = memoryview(data)
    if len(view) >= _HEAD.size:
        magic, version, checksum, summary_size, body_size = _HEAD.unpack_from(view)
        rest = view[_HEAD.size :]
        if (
            (magic, version, len(rest)) == (MAGIC, FORMAT, summary_size + body_size)
            and (not verify or crc32(rest) == checksum)
            and (summary := bytes(rest[:summary_size])).isascii()
        ):
            return Contents(summary.decode().rstrip(), rest[summary_size:])
    raise DamagedTableError(
        f"the table {name} is damaged, or in another release's format; "
        "the daemon or `spamd rebuild` makes it again from the ledger"
    )


class TableFiles:
    """The site's table, and a small one for each user who needs it, named by `user_key`."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._folder = state_dir / "tables"
        self._site = str(self._folder / "site")
        self._users = f"{self._folder}/users/"
        self._alarm = self._folder / "damaged"
        self._replaced: mmap.mmap | bytes = b""

    def site_version(self) -> Version | None:
        try:
            status = os.stat(self._site)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise files.failure(f"read {self._site}", error) from error
        return Version(status.st_ino, status.st_size, status.st_mtime_ns)

    def map_site(self, *, verify: bool = True) -> Contents:
        with files.reporting(f"read {self._site}"):
            return unpack(self._mapped_site(), self._site, verify=verify)

    def read_user(self, owner: bytes) -> bytes:
        """The table's body, which is empty for a user who has none."""
        path = self._users + owner.hex()
        data = self._read(path)
        return b"" if data is None else bytes(unpack(data, path).body)

    def write_site(self, summary: str, body: Bytes) -> None:
        # Whoever lets go of a replaced file last spends milliseconds on freeing it. So that it is
        # not a worker with mail waiting, the writer holds each until the next.
        with suppress(OSError):
            self._replaced = self._mapped_site()
        with files.reporting(f"write {self._site}"):
            self._make_folders()
            files.replace(Path(self._site), pack(summary, body))

    def write_user(self, owner: bytes, body: bytes) -> None:
        path = Path(self._users + owner.hex())
        data = b"".join(pack("", body))
        with files.reporting(f"write {path}"):
            if not body:
                path.unlink(missing_ok=True)
            elif data != self._read(str(path)):
                self._make_folders()
                files.replace(path, [data])

    def sync(self) -> None:
        """Make the renames durable, so that no table is older than the commit after a power cut."""
        with files.reporting(f"sync {self._folder}"):
            for folder in (Path(self._users), self._folder):
                files.sync_folder(folder)

    def user_names(self) -> set[str]:
        with files.reporting(f"read {self._users}"), suppress(FileNotFoundError):
            return set(os.listdir(self._users))
        return set()

    def keep_only_users(self, owners: set[bytes]) -> None:
        with files.reporting(f"tidy {self._users}"):
            for name in self.user_names() - {owner.hex() for owner in owners}:
                os.unlink(self._users + name)

    def raise_alarm(self) -> None:
        """Tell the writer that a reader met damage."""
        with suppress(OSError):
            os.close(files.create(self._alarm))

    def alarm_is_raised(self) -> bool:
        return os.path.exists(self._alarm)

    def clear_alarm(self) -> None:
        with files.reporting(f"remove {self._alarm}"):
            self._alarm.unlink(missing_ok=True)

    def _mapped_site(self) -> mmap.mmap | bytes:
        with open(self._site, "rb") as file:
            empty = os.fstat(file.fileno()).st_size == 0
            return b"" if empty else mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)

    def _make_folders(self) -> None:
        files.make_state_folder(self._state_dir)
        files.make_subfolder(self._folder)
        files.make_subfolder(Path(self._users))

    @staticmethod
    def _read(path: str) -> bytes | None:
        try:
            descriptor = os.open(path, os.O_RDONLY)  # `open` makes three more system calls
            try:
                return os.read(descriptor, os.fstat(descriptor).st_size)
            finally:
                os.close(descriptor)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise files.failure(f"read {path}", error) from error
