"""Talks to a spamc listener, by hand or through SpamAssassin's own client."""

import socket
import subprocess
from typing import NamedTuple

from tests.support.programs import require


class Reply(NamedTuple):
    status: int
    fields: dict[str, str]
    body: bytes


def request(command, message=b"", version="1.5", **fields):
    """`Content_length=None` leaves that field out."""
    fields = {"Content_length": len(message)} | fields
    lines = [f"{key.replace('_', '-')}: {v}\r\n" for key, v in fields.items() if v is not None]
    return f"{command} SPAMC/{version}\r\n{''.join(lines)}\r\n".encode() + message


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def read_all(connection):
    with connection.makefile("rb") as replies:
        return replies.read()


def exchange(port, data):
    with connect(port) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return read_all(connection)


def parse(data):
    head, _, body = data.partition(b"\r\n\r\n")
    status, *lines = head.decode().split("\r\n")
    fields = dict(line.split(": ") for line in lines)
    assert int(fields.get("Content-length", len(body))) == len(body)
    return Reply(int(status.split()[1]), fields, body)


def ask(port, *arguments, **fields):
    return parse(exchange(port, request(*arguments, **fields)))


def spamc(port_or_path, *arguments, message=b""):
    """-x makes a failure show, where spamc would pass the message on as it was."""
    where = ["-d", "127.0.0.1", "-p"] if isinstance(port_or_path, int) else ["-U"]
    command = [require("spamc"), "-F", "/dev/null", "-x", *where, str(port_or_path)]
    return subprocess.run([*command, *arguments], input=message, capture_output=True, timeout=60)
