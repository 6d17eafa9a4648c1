"""Plays the mail server's side of the milter protocol, and makes the edits as Postfix does.

Its constants are written out from libmilter's mfdef.h, so that it shares no mistake with spamd.
"""

import re
import socket
import struct

ALL_STEPS = 0x1FFFFF
LEADING_SPACE = 0x100000
NO_REPLY = {b"L": 0x80, b"C": 0x1000, b"H": 0x2000, b"M": 0x4000, b"R": 0x8000, b"T": 0x10000}
NO_REPLY |= {b"U": 0x20000, b"N": 0x40000, b"B": 0x80000}


def packet(letter, payload=b""):
    return struct.pack("!I", len(payload) + 1) + letter + payload


def options(version=6, actions=0x1FF, steps=ALL_STEPS):
    return b"O", struct.pack("!III", version, actions, steps)


def greeting(address=b"127.0.0.1", helo=b"client.example.net"):
    family = b"6" if b":" in address else b"4"
    return [
        (b"D", b"Cj\0mx.example.org\0"),
        (b"C", b"client.example.net\0" + family + b"\x30\x00" + address + b"\0"),
        (b"H", helo + b"\0"),
    ]


def envelope(to=("ana@example.org",), sender=b"bo@example.net"):
    recipients = [(b"R", b"<%b>\0" % address.encode()) for address in to]
    return [(b"M", b"<%b>\0BODY=8BITMIME\0" % sender), *recipients, (b"T", b"")]


def split(message):
    """The fields, each with its line end, and the body."""
    header = re.match(rb"(?:[!-9;-~]+[ \t]*:.*\n(?:[ \t].*\n)*)*", message)[0]
    fields = re.findall(rb".*\n(?:[ \t].*\n)*", header)
    return fields, message[len(header) :].removeprefix(b"\r\n")


def content(message, leading_space=True):
    fields, body = split(message)
    events = []
    for field in fields:
        name, _, value = field.removesuffix(b"\r\n").replace(b"\r\n", b"\n").partition(b":")
        value = value if leading_space else value.removeprefix(b" ")
        events.append((b"L", b"%b\0%b\0" % (name.rstrip(), value)))
    chunks = [(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)]
    return [*events, (b"N", b""), *chunks, (b"E", b"")]


class RefusedError(Exception):
    """The milter answered with this SMTP reply."""


class MilterClient:
    def __init__(self, port, **offer):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(packet(*options(**offer)))
        self.version, self.actions, self.steps = struct.unpack("!III", self.read()[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def read(self):
        if not (length := self.input.read(4)):
            raise ConnectionError("the milter hung up")
        data = self.input.read(int.from_bytes(length))
        return data[:1], data[1:]

    def say(self, events):
        for letter, payload in events:
            self.socket.sendall(packet(letter, payload))
            if letter in NO_REPLY and not self.steps & NO_REPLY[letter]:
                assert self.read() == (b"c", b"")

    def send(self, message, **who):
        self.say(envelope(**who))
        return self.send_content(message)

    def send_content(self, message):
        """Return the message as the mail server would pass it on."""
        self.say(content(message, self.steps & LEADING_SPACE))
        fields, body = split(message)
        while (reply := self.read())[0] != b"c":
            if reply[0] == b"y":
                raise RefusedError(reply[1].removesuffix(b"\0").decode())
            self._edit(fields, *reply)
        return b"".join(fields) + b"\r\n" + body

    def _edit(self, fields, letter, payload):
        index = int.from_bytes(payload[:4])
        name, value, _ = payload[4:].split(b"\0")
        if letter == b"i":
            separator = b":" if self.steps & LEADING_SPACE else b": "
            fields.insert(index, name + separator + value + b"\r\n")
        else:
            assert (letter, value) == (b"m", b"")
            names = [field.partition(b":")[0].rstrip().lower() for field in fields]
            del fields[[at for at, other in enumerate(names) if other == name.lower()][index - 1]]
