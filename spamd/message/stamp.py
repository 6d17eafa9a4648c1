"""Our two fields, and the only other changes that spamd makes to a message."""

import re

from spamd.labels import Score, Verdict
from spamd.message.header import fields, first_empty_line, first_values, split_header
from spamd.message.line_ends import has_bare_line_end, with_crlf

PROBABILITY = "X-Spam-Probability"
VERDICT = "X-Spam-Verdict"
UNSCORED = "unscored"
OWN_NAMES = (PROBABILITY.lower().encode(), VERDICT.lower().encode())
VERDICTS = {verdict.encode(): verdict for verdict in Verdict}

STARTS_WITH_SPACE = re.compile(rb"[ \t]|\r(?!\n)")


def own_fields(score: Score | None) -> list[tuple[str, str]]:
    if score is None:
        return [(VERDICT, UNSCORED)]
    return [(PROBABILITY, f"{score.probability:.4f}"), (VERDICT, score.verdict.value)]


def is_own_field(name: bytes) -> bool:
    return name.strip().lower() in OWN_NAMES


def repaired(message: bytes) -> bytes:
    """Mend the line ends that a lenient next hop could take for the end of data or for our field.

    Returns the same object if there are none.
    """
    if not has_bare_line_end(message):
        return message
    mended = with_crlf(message, first_empty_line(message), OWN_NAMES)
    return message if mended == message else mended


def stamped(message: bytes, score: Score | None) -> list[bytes | memoryview]:
    """The pieces to send: our fields, then the message without any copies of them."""
    first_lf = message.find(b"\n")
    line_end = "\r\n" if first_lf < 0 or message.endswith(b"\r", 0, first_lf) else "\n"
    ours = "".join([f"{name}: {value}{line_end}" for name, value in own_fields(score)])
    if STARTS_WITH_SPACE.match(message):
        # That line would fold into our last field. As Postfix does, make it start the body.
        return [(ours + line_end).encode(), message]
    return [ours.encode(), *_without_own_fields(message, 0)]


def stamped_verdict(message: bytes) -> Verdict | None:
    values = first_values(message, 0, split_header(message, 0)[0], OWN_NAMES)
    return VERDICTS.get(values.get(OWN_NAMES[1], b"").lower())


def split_as_stamped(message: bytes) -> tuple[bytes, int, int]:
    """The message, where its header ends and where its body starts.

    Below a broken header, it lacks the copies of our fields that `stamped` would drop there.
    """
    header_end, body_start = split_header(message, 0)
    if message[header_end:body_start] in (b"\n", b"\r\n") or STARTS_WITH_SPACE.match(message):
        return message, header_end, body_start
    return b"".join(_without_own_fields(message, header_end)), header_end, body_start


def _without_own_fields(message: bytes, start: int) -> list[bytes | memoryview]:
    view = memoryview(message)
    kept = bytearray()
    at = 0
    for _, field_start, _, end in fields(message, start, first_empty_line(message), OWN_NAMES):
        kept += view[at:field_start]
        at = end
    if not at:
        return [message]
    return [memoryview(kept), view[at:]] if kept else [view[at:]]
