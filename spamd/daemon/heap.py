"""Has glibc keep some freed memory for the next message, but not all of a burst's: see mallopt(3).

Left alone, it comes to keep up to 64 MB for each thread, and any gap below a block that is in use.
If it kept nothing, each large message would cost hundreds of page faults.
"""

import asyncio
import ctypes

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
SPARE_BYTES = 16 * 2**20
OPTIONS = {M_TRIM_THRESHOLD: SPARE_BYTES, M_MMAP_THRESHOLD: SPARE_BYTES // 4, M_ARENA_MAX: 1}
TRIM_SECONDS = 5

_libc = ctypes.CDLL(None)


def bound_spare_memory() -> None:
    if hasattr(_libc, "malloc_trim"):  # musl has neither call
        for option, value in OPTIONS.items():
            _libc.mallopt(option, value)
        _give_back_gaps()


def _give_back_gaps() -> None:
    _libc.malloc_trim(ctypes.c_size_t(SPARE_BYTES))
    asyncio.get_running_loop().call_later(TRIM_SECONDS, _give_back_gaps)
