"""Keeps the mending and stamping of a large message from holding up other connections."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# At worst, each megabyte takes 10 ms. Under load, the way to a thread and back takes 1 or 2.
LARGE_BYTES = 4 * 2**20

_threads = ThreadPoolExecutor(2, "stamping")  # they start at first use, and so in a worker


async def aside_if_large(message: bytes, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
    if len(message) > LARGE_BYTES:
        return await asyncio.wrap_future(_threads.submit(work, *arguments))
    return work(*arguments)
