"""A mail server for spamd to relay to, which does as a test tells it."""

import re
import socket
import threading
from contextlib import suppress
from typing import NamedTuple

EXTENSIONS = (
    "PIPELINING",
    "SIZE 200000000",
    "8BITMIME",
    "SMTPUTF8",
    "DSN",
    "ENHANCEDSTATUSCODES",
    "XFORWARD NAME ADDR PROTO HELO SOURCE PORT IDENT",
)
HANG_UP = "hang up"
STALL = "stall"


class Message(NamedTuple):
    sender: str
    recipients: list[str]
    data: bytes
    commands: list[bytes]  # the XFORWARD, MAIL and accepted RCPT lines, as they came
    encrypted: bool


class NextHop:
    """`with NextHop() as hop:` listens at `hop.address`, and keeps what it takes in `hop.messages`.

    `hop.script[step]` replaces a reply by a text, HANG_UP or STALL; by a list of those, for one
    use each; or by a function that returns one, or None for the usual reply. A step is "greeting",
    a verb, "body" (right after the 354), "end", "RCPT address" or, over LMTP, "end address".
    A `lenient` hop takes any CR or LF around a dot for the end of a message.
    """

    def __init__(
        self, lmtp=False, *, extensions=EXTENSIONS, path=None, port=0, tls=None, lenient=False
    ):
        self.lmtp, self.extensions, self.tls, self.lenient = lmtp, extensions, tls, lenient
        self.script = {}
        self.messages = []
        self.commands = []
        self.connections = 0
        self.open_sockets = set()
        self.stopped = threading.Event()
        if path:
            self._listener = socket.create_server(str(path), family=socket.AF_UNIX, backlog=1024)
            self.address = f"unix:{path}"
        else:
            self._listener = socket.create_server(("127.0.0.1", port), backlog=1024)
            self.port = self._listener.getsockname()[1]
            self.address = f"127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self._listener.shutdown(socket.SHUT_RDWR)
            self._thread.join()
            self._listener.close()
            self.drop_connections()

    def drop_connections(self):
        for connection in list(self.open_sockets):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.connections += 1
                self.open_sockets.add(connection)
                threading.Thread(target=_Session(self, connection).run, daemon=True).start()


class _Session:
    def __init__(self, hop, connection):
        self.hop, self.socket = hop, connection
        self.buffer = bytearray()
        self.encrypted = False
        self.reset()

    def reset(self):
        self.sender, self.recipients, self.envelope = None, [], []

    def run(self):
        try:
            with suppress(OSError):
                if self.socket.family != socket.AF_UNIX:
                    self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.answer("220 hop.example ready", "greeting")
                while True:
                    line = self.read_until(rb"\r?\n")[0]
                    self.hop.commands.append(line)
                    verb = line.partition(b" ")[0].upper().decode(errors="replace")
                    getattr(self, f"on_{verb}", self.on_unknown)(line)
        finally:
            self.hop.open_sockets.discard(self.socket)
            self.socket.close()

    def read_until(self, pattern):
        """What comes before the pattern, and what matched it."""
        start = 0
        while not (match := re.compile(pattern).search(self.buffer, start)):
            start = max(0, len(self.buffer) - 8)
            if not (data := self.socket.recv(2**18)):
                raise ConnectionError
            self.buffer += data
        before, mark = bytes(self.buffer[: match.start()]), bytes(match[0])
        del self.buffer[: match.end()]
        return before, mark

    def decide(self, usual, *steps):
        action = next((self.hop.script[step] for step in steps if step in self.hop.script), None)
        if isinstance(action, list):
            action = action.pop(0) if action else None
        if callable(action):
            action = action()
        if action == STALL:
            self.hop.stopped.wait()
        if action in (STALL, HANG_UP):
            raise ConnectionError
        return action or usual

    def say(self, reply):
        self.socket.sendall(reply.encode() + b"\r\n")
        if reply.startswith("421"):
            raise ConnectionError

    def answer(self, usual, *steps):
        reply = self.decide(usual, *steps)
        self.say(reply)
        return reply[0] == usual[0]

    def on_unknown(self, line):
        self.say("500 5.5.2 What?")

    def on_EHLO(self, line):
        verb = line[:4].upper().decode()
        if verb != ("LHLO" if self.hop.lmtp else "EHLO"):
            self.on_unknown(line)
            return
        self.reset()
        offers = [*self.hop.extensions, *["STARTTLS"] * bool(self.hop.tls and not self.encrypted)]
        *lines, last = ["hop.example", *offers]
        self.answer("".join(f"250-{text}\r\n" for text in lines) + f"250 {last}", verb)

    on_LHLO = on_EHLO

    def on_HELO(self, line):
        self.reset()
        self.answer("500 5.5.2 What?" if self.hop.lmtp else "250 hop.example", "HELO")

    def on_STARTTLS(self, line):
        if self.answer("220 2.0.0 Go ahead", "STARTTLS"):
            self.hop.open_sockets.discard(self.socket)
            self.socket = self.hop.tls.wrap_socket(self.socket, server_side=True)
            self.hop.open_sockets.add(self.socket)
            self.encrypted = True

    def on_XFORWARD(self, line):
        if self.answer("250 2.0.0 Noted", "XFORWARD"):
            self.envelope.append(line)

    def on_MAIL(self, line):
        if self.sender is not None:
            self.say("503 5.5.1 Nested MAIL")
        elif self.answer("250 2.1.0 Sender is fine", "MAIL"):
            self.sender = _address(line)
            self.envelope.append(line)

    def on_RCPT(self, line):
        address = _address(line)
        if self.sender is None:
            self.say("503 5.5.1 MAIL first")
        elif self.answer("250 2.1.5 Recipient is fine", f"RCPT {address}", "RCPT"):
            self.recipients.append(address)
            self.envelope.append(line)

    def on_DATA(self, line):
        if not self.recipients:
            self.say("503 5.5.1 RCPT first")
        elif self.answer("354 Go on", "DATA"):
            if early := self.decide(None, "body"):
                self.say(early)
            self.take(self.read_message())
            self.reset()

    def read_message(self):
        self.buffer[:0] = b"\r\n"
        end = rb"(?:\r\n|\r|\n)\.(?:\r\n|\r|\n)" if self.hop.lenient else rb"\r\n\.\r\n"
        text, mark = self.read_until(end)
        return (text + mark.partition(b".")[0]).replace(b"\r\n.", b"\r\n")[2:]

    def take(self, data):
        """Keep the message before saying so, since a test may look as soon as it hears."""
        message = Message(self.sender, [], data, self.envelope, self.encrypted)
        for group in [[one] for one in self.recipients] if self.hop.lmtp else [self.recipients]:
            usual = f"250 2.0.0 <{group[0]}> Saved" if self.hop.lmtp else "250 2.0.0 Queued"
            reply = self.decide(usual, f"end {group[0]}", "end")
            if reply.startswith("2"):
                if not message.recipients:
                    self.hop.messages.append(message)
                message.recipients.extend(group)
            self.say(reply)

    def on_RSET(self, line):
        self.reset()
        self.answer("250 2.0.0 Reset", "RSET")

    def on_NOOP(self, line):
        self.answer("250 2.0.0 OK", "NOOP")

    def on_QUIT(self, line):
        self.answer("221 2.0.0 Bye", "QUIT")
        raise ConnectionError


def _address(line):
    match = re.search(rb':\s*(?:<((?:"(?:[^"\\]|\\.)*"|[^">])*)>|(\S*))', line)
    return (match[1] or match[2] or b"").decode(errors="surrogateescape")
