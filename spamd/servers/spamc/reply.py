"""Writes spamc replies. They hold a verdict and numbers, and never a token."""

import math
import re
from enum import IntEnum
from typing import NamedTuple

from spamd.labels import Score, Verdict
from spamd.message.stamp import own_fields, stamped
from spamd.servers.aside import aside_if_large
from spamd.servers.spamc.request import Command, Request

Pieces = list[bytes | memoryview]

PONG = b"SPAMD/1.5 0 PONG\r\n"
OK = "SPAMD/1.1 0 EX_OK\r\n"
SPAM_POINTS = 5.0
MAX_POINTS = 999.9
SEARCH_BYTES = 2**16  # at a time, since a search shuts out other threads

# Where libspamc cuts the original, to join its body to the reply to HEADERS.
_HEADER_END = re.compile(rb"\r\n\r\n|\n\n")


class Status(IntEnum):
    """The codes of sysexits.h, which `spamc -x` exits with."""

    EX_DATAERR = 65
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76
    EX_NOPERM = 77


class Finding(NamedTuple):
    score: Score | None
    points: float
    reject: bool  # advice: the client holds the mail, so only it can reject


def points(score: Score | None, spam_threshold: float) -> float:
    """5 at the spam threshold, and one more for each unit of log odds."""
    if score is None:
        return 0.0
    exact = SPAM_POINTS + score.log_odds - math.log(spam_threshold / (1 - spam_threshold))
    # Exim judges by the points, which keep one decimal, so they must lie on the verdict's side.
    if score.verdict is Verdict.SPAM:
        return min(max(exact, SPAM_POINTS), MAX_POINTS)
    return min(max(exact, -MAX_POINTS), SPAM_POINTS - 0.1)


def refusal(status: Status, reason: str) -> bytes:
    return f"SPAMD/1.1 {status.value} {status.name} {reason}\r\n\r\n".encode()


def told(field: str | None) -> bytes:
    """The reply to TELL. Without DidSet or DidRemove, it means that there was nothing to do."""
    return (f"{OK}{field}: local\r\n\r\n" if field else f"{OK}\r\n").encode()


async def answer(request: Request, mbox_line: bytes, finding: Finding) -> Pieces:
    is_spam = finding.points >= SPAM_POINTS
    head = f"{OK}Spam: {is_spam} ; {finding.points:z.1f} / {SPAM_POINTS}\r\n"
    body: Pieces = []
    match request.command:
        case Command.CHECK:
            return [f"{head}\r\n".encode()]
        case Command.PROCESS | Command.HEADERS:
            stamp = stamped if request.command is Command.PROCESS else _stamped_header
            message = request.message
            body = [mbox_line, *await aside_if_large(message, stamp, message, finding.score)]
        case Command.SYMBOLS:
            body = [_symbols(finding)]
        case Command.REPORT:
            body = [_report(finding)]
        case Command.REPORT_IFSPAM if is_spam:
            body = [_report(finding)]
    # Exim speaks version 1.2, and cannot parse a report that has both fields.
    if request.version >= (1, 3) or request.command in (Command.PROCESS, Command.HEADERS):
        head += f"Content-length: {sum(map(len, body))}\r\n"
    return [f"{head}\r\n".encode(), *body]


def _stamped_header(message: bytes, score: Score | None) -> Pieces:
    for start in range(0, len(message), SEARCH_BYTES):
        if end := _HEADER_END.search(message, start, start + SEARCH_BYTES + len(b"\n\r\n")):
            return stamped(message[: end.end()], score)
    return stamped(message, score)


def _symbols(finding: Finding) -> bytes:
    verdict = finding.score.verdict.name if finding.score else "UNSCORED"
    return f"SPAMD_{verdict}{',SPAMD_REJECT' if finding.reject else ''}".encode()


def _report(finding: Finding) -> bytes:
    lines = own_fields(finding.score) + ([("Advice", "reject")] if finding.reject else [])
    return "".join(f"{name}: {value}\n" for name, value in lines).encode()
