"""An SMTP or LMTP client that sends exactly the bytes that it is given."""

import re
import socket
import struct

OUR_FIELDS = re.compile(rb"(?:X-Spam-Probability: ([\d.]+)\r\n)?X-Spam-Verdict: (\w+)\r\n")


def stuffed(message):
    """The message as it goes after DATA, with the end mark."""
    return (b"\r\n" + message).replace(b"\r\n.", b"\r\n..")[2:] + b".\r\n"


def unstamped(data):
    """The probability (or None) and the verdict at the top of a relayed message, and the rest."""
    match = OUR_FIELDS.match(data)
    assert match, data[:200]
    return match[1] and float(match[1]), match[2].decode(), data[match.end() :]


class Sender:
    """`expect` is the start of a reply: 250, 4 or "550 5.1.1"."""

    def __init__(self, address, lmtp=False):
        self.lmtp = lmtp
        if address.startswith("unix:"):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(address.removeprefix("unix:"))
        else:
            self.socket = socket.create_connection(address.rsplit(":", 1))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(60)
        self._lines = self.socket.makefile("rb")
        self.greeting = self.hear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._lines.close()
        self.socket.close()

    def vanish(self):
        """Close with a reset, which the server can tell from a half-close."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def write(self, data):
        self.socket.sendall(data)

    def hear(self, expect=""):
        """The next reply, with LF between its lines; empty if the server has hung up."""
        lines = []
        while not lines or lines[-1][3:4] == "-":
            try:
                lines.append(self._lines.readline().decode().removesuffix("\r\n"))
            except ConnectionResetError:
                lines.append("")
        reply = "\n".join(lines)
        assert reply.startswith(str(expect)), reply
        return reply

    def say(self, line, expect=""):
        self.write((line if isinstance(line, bytes) else line.encode()) + b"\r\n")
        return self.hear(expect)

    def hello(self):
        """Greet, and return the extensions that are offered."""
        reply = self.say(f"{'LHLO' if self.lmtp else 'EHLO'} sender.example", expect=250)
        return [line[4:] for line in reply.split("\n")[1:]]

    def start_tls(self, context):
        self._lines.close()
        self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        self._lines = self.socket.makefile("rb")

    def open_envelope(self, *recipients):
        self.say("MAIL FROM:<bo@example.net>", expect=250)
        for address in recipients or ["ana@example.org"]:
            self.say(f"RCPT TO:<{address}>", expect=250)

    def start_data(self, *recipients):
        self.open_envelope(*recipients)
        self.say("DATA", expect=354)

    def send(self, message, *recipients, expect=250):
        """Send a message that ends in CRLF, and return the replies to it."""
        self.start_data(*recipients)
        self.write(stuffed(message))
        return [self.hear(expect) for _ in range(max(1, len(recipients) * self.lmtp))]
