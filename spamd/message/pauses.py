"""Lets the reading of a long message be interrupted.

Compiled code keeps other threads and signal handlers waiting until it calls a Python function. So
its long loops call `pause`, and this module must not be compiled.
"""

from collections.abc import Callable
from contextvars import Context, ContextVar
from time import thread_time
from typing import TypeVar

T = TypeVar("T")

_deadline = ContextVar("deadline", default=0.0)


class OutOfTimeError(Exception):
    pass


def pause(next_seconds: float = 0.0) -> None:
    """`next_seconds` is the most that the next step can take, if it is a long one."""
    if (deadline := _deadline.get()) and thread_time() + next_seconds > deadline:
        raise OutOfTimeError


def within(seconds: float, read: Callable[[bytes], T], message: bytes) -> T:
    """Raises `OutOfTimeError` at the first pause from which it might pass so much CPU time."""
    context = Context()  # its own, so that not even a signal can leave the deadline behind
    context.run(_deadline.set, thread_time() + seconds)
    return context.run(read, message)
