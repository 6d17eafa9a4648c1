# cython: language_level=3, binding=False
"""Takes from a body of any size as much as will be read."""

import re
from collections import deque
from collections.abc import Iterator

from spamd.message import budgets
from spamd.message.body import decoded_chunks
from spamd.message.charsets import WIDE

# In every charset of mail but the wide ones, a new character starts at each of these bytes.
FRESH_START = rb"[\n\x1b ]"
WIDEST_CHARACTER = 4


def source_of(message: bytes, start: int, end: int, encoding: bytes, codec: str) -> bytes:
    """That range with its transfer encoding undone; of a huge one, both ends."""
    chunks = decoded_chunks(message, start, end, encoding)
    head, size = [], 0
    for chunk in chunks:
        head.append(chunk)
        size += len(chunk)
        if size > 2 * budgets.PART_READ:
            return both_ends(b"".join(head), chunks, codec in WIDE)
    return b"".join(head)


def both_ends(head: bytes, rest: Iterator[bytes], wide: bool) -> bytes:
    budget = budgets.PART_READ
    last = deque([head[budget:]])
    size, skipped = len(last[0]), budget
    for chunk in rest:
        last.append(chunk)
        size += len(chunk)
        while size - len(last[0]) >= budget:
            size -= len(last[0])
            skipped += len(last.popleft())
    tail = b"".join(last)
    start = len(tail) - budget
    if wide:
        start += -(skipped + start) % WIDEST_CHARACTER
        return head[: budget - budget % WIDEST_CHARACTER] + tail[start:]
    fresh_start = re.compile(FRESH_START)
    head_end = fresh_start.search(head, budget, budget + budget // 8)
    tail_start = fresh_start.search(tail, start, start + budget // 2)
    head = head[: head_end.start() if head_end else budget]
    return head + tail[tail_start.start() if tail_start else start :]
