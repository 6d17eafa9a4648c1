"""Holds many conversations with a server from one thread.

Threads would wait for each other's lock, and their cost and delays would pass for the server's.
"""

import re
import select
import socket
import time
from functools import partial
from itertools import islice
from typing import NamedTuple

PATIENCE_SECONDS = 60
READ_BYTES = 2**16


class Turn(NamedTuple):
    data: bytes
    reply: re.Pattern  # matches once the reply is whole
    hangs_up: bool = False  # the reply is not whole until the server has


class Conversation:
    """Plays a script of turns. A number in it is a time to wait for, by `perf_counter`."""

    def __init__(self, port, script, most_bytes):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.setblocking(False)
        self.heard = bytearray()
        self.unsaid = b""
        self._most_bytes = most_bytes
        self._script = iter(script)
        self.go_on()

    def go_on(self):
        self.heard.clear()
        self.step = next(self._script, None)
        if self.step is None:
            self.socket.close()
        elif isinstance(self.step, Turn) and self.step.data:
            self.unsaid = memoryview(self.step.data)
            self.speak()

    def speak(self):
        self.unsaid = self.unsaid[self.socket.send(self.unsaid[: self._most_bytes]) :]

    def listen(self):
        data = self.socket.recv(READ_BYTES)
        self.heard += data
        if not (data and self.step.hangs_up) and self.step.reply.match(self.heard):
            self.go_on()
        else:
            assert data, f"the server hung up after {bytes(self.heard[:200])}"


def converse(port, scripts, at_once, nap=0, most_bytes=None):
    """Play each script on a connection of its own, with so many open at a time.

    A nap of some seconds between looks lets replies gather, which spares being woken for each.
    Writing only `most_bytes` at a time keeps a large message from holding up the others.
    """
    scripts, going = iter(scripts), []
    start = partial(Conversation, port, most_bytes=most_bytes)
    while going := [*going, *map(start, islice(scripts, at_once - len(going)))]:
        if nap:
            time.sleep(nap)
        listening = {one.socket: one for one in going if isinstance(one.step, Turn)}
        resting = [one for one in going if not isinstance(one.step, Turn)]
        first = min(resting, key=lambda one: one.step, default=None)
        wait = max(0, first.step - time.perf_counter()) if first else PATIENCE_SECONDS
        speaking = [one.socket for one in listening.values() if one.unsaid]
        ready, free, _ = select.select(listening, speaking, [], wait)  # epoll counts only in ms
        assert ready or free or first, f"no answer beyond {[one.heard[:200] for one in going]}"
        for connection in free:
            listening[connection].speak()
        for connection in ready:
            listening[connection].listen()
        if first and first.step <= time.perf_counter():
            first.go_on()
        going = [one for one in going if one.step is not None]
