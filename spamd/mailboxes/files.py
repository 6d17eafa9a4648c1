"""Reads mail from files, folders, Maildirs, mboxes and standard input."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from spamd.errors import InputError
from spamd.mailboxes import mbox
from spamd.mailboxes.compression import MAGICS, plain_chunks
from spamd.mailboxes.walk import LeftOut, files_under
from spamd.message.envelope import BOM
from spamd.message.fields import looks_like_mail

STANDARD_INPUT = "-"
SMALL_FILE = 1024 * 1024  # is read in one call, unless it starts with one of these:
STREAMED = (*MAGICS, BOM, b"From ")
ENCRYPTED = b"CRYPTED\x03\x07"  # by Dovecot's mail_crypt
DBOX = re.compile(rb"\d+ M[0-9a-f]+ C[0-9a-f]+")

Found = tuple[str, bytes | InputError]


def read_message(path: str | Path, limit: int, *, follow_symlinks: bool = True) -> bytes:
    """The message in a regular file, decompressed, without a BOM or an mbox `From ` line."""
    name = os.fspath(path)
    try:
        # Without O_NONBLOCK, opening a FIFO would wait for a writer.
        descriptor = os.open(name, os.O_NONBLOCK | (0 if follow_symlinks else os.O_NOFOLLOW))
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise InputError(f"{name}: not a regular file")
            message = _small_message(descriptor, status.st_size, limit)
            if message is None:
                with open(descriptor, "rb", closefd=False) as stream:
                    message = mbox.joined(plain_chunks(stream), limit)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise _unreadable(name, error) from error
    checked = _checked(name, message, limit)
    if isinstance(checked, InputError):
        raise checked
    return checked


def messages_in(paths: Iterable[str], limit: int, left_out: LeftOut = None) -> Iterator[Found]:
    """Each message with its name, or why it cannot be read, in the order given."""
    for path in paths:
        if path == STANDARD_INPUT:
            yield from _from_standard_input(limit)
        else:
            yield from _from_path(path, limit, left_out, 0)


def count_hint(paths: Iterable[str], left_out: LeftOut = None) -> int | None:
    """How many files there are, or None if a stream or a named mbox hides the number."""
    paths = list(paths)
    total = 0
    for path in paths:
        if os.path.isdir(path):
            total += sum(1 for _ in files_under(path, left_out))
        elif path == STANDARD_INPUT or _may_hold_many(path):
            return None
        else:
            total += 1
    return total


def _may_hold_many(path: str) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    return not stat.S_ISREG(status.st_mode) or status.st_size > SMALL_FILE or _is_mbox_name(path)


def _is_mbox_name(path: str) -> bool:
    return path.endswith(".mbox")


def _from_standard_input(limit: int) -> Iterator[Found]:
    if sys.stdin is None:
        yield STANDARD_INPUT, InputError(f"{STANDARD_INPUT}: standard input is closed")
    else:
        yield from _from_stream(STANDARD_INPUT, sys.stdin.buffer, limit)


def _from_path(path: str, limit: int, left_out: LeftOut, flags: int) -> Iterator[Found]:
    try:
        descriptor = os.open(path, flags)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISDIR(status.st_mode):
                yield from _from_folder(path, limit, left_out)
            elif message := _small_message(descriptor, status.st_size, limit):
                yield path, _checked(path, message, limit)
            else:
                with open(descriptor, "rb", closefd=False) as stream:
                    yield from _from_stream(path, stream, limit)
        finally:
            os.close(descriptor)
    except OSError as error:
        yield path, _unreadable(path, error)


def _from_folder(folder: str, limit: int, left_out: LeftOut) -> Iterator[Found]:
    for path, error in files_under(folder, left_out):
        if error:
            yield path, error
        else:
            yield from _from_path(path, limit, left_out, os.O_NONBLOCK)


def _from_stream(path: str, stream: IO[bytes], limit: int) -> Iterator[Found]:
    try:
        for number, (message, more) in enumerate(mbox.split(plain_chunks(stream), limit), 1):
            numbered = more or number > 1 or (message and _is_mbox_name(path))
            name = f"{path}:{number}" if numbered else path
            yield name, _checked(name, message, limit)
    except OSError as error:
        yield path, _unreadable(path, error)


def _small_message(descriptor: int, size: int, limit: int) -> bytes | None:
    """The whole file if it is small and plain, as most are. A pipe's size is 0."""
    if not 0 < size <= min(limit, SMALL_FILE):
        return None
    try:
        data = os.pread(descriptor, size + 1, 0)
    except OSError:  # some systems give a pipe a size; any other fault recurs in the stream
        return None
    return data if len(data) == size and not data.startswith(STREAMED) else None


def _checked(name: str, message: bytes | None, limit: int) -> bytes | InputError:
    if message is None:
        problem = f"larger than the limit of {limit:,} bytes"
    elif looks_like_mail(message):
        return message
    elif not message:
        problem = "not mail: it is empty"
    elif message.startswith(ENCRYPTED):
        problem = "encrypted by Dovecot; learn from it through IMAPSieve"
    elif DBOX.match(message):
        problem = "in Dovecot's mdbox or sdbox format; learn from it through IMAPSieve"
    else:
        problem = "not mail: it does not start with a header (From:, Subject: and so on)"
    return InputError(f"{name}: {problem}")


def _unreadable(name: str, error: OSError) -> InputError:
    return InputError(f"{name}: {error.strerror or error}")
