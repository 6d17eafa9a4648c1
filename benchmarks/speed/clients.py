"""What a client of each interface says. Requests are made ahead of time, to keep it cheap."""

import re
import time
from itertools import chain

from benchmarks.speed.conversations import Turn, converse
from tests.support import milter_client, sender, spamc_client

IN_FLIGHT = 4
REUSE = 50  # messages on a connection that is reused
USER = "ana@example.org"
_GO_ON = re.escape(milter_client.packet(b"c"))


class Spamc:
    via, verb = "spamc", "CHECK"
    greeting = goodbye = ()

    @classmethod
    def request(cls, message, user):
        request = spamc_client.request(cls.verb, message, User=user)
        return [Turn(request, re.compile(rb"\S+ 0 EX_OK\r\n"), hangs_up=True)]


class SpamcProcess(Spamc):
    verb = "PROCESS"


class RspamdScan(Spamc):
    @staticmethod
    def request(message, user):
        scanned = re.compile(rb'HTTP/\S+ 200 .*"symbols"', re.DOTALL)
        return [Turn(http_post("/checkv2", message), scanned, hangs_up=True)]


def http_post(path, body):
    return f"POST {path} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def _smtp(data, code):
    return Turn(data, re.compile(rb"(?:%d-.*\n)*%d .*\n" % (code, code)))


class Smtp:
    """It waits for each reply, as Postfix's before-queue proxy does. Pipelining costs less."""

    via = "smtp"
    greeting = _smtp(b"", 220), _smtp(b"EHLO sender.example\r\n", 250)
    goodbye = (_smtp(b"QUIT\r\n", 221),)

    @staticmethod
    def request(message, user):
        return [
            _smtp(b"MAIL FROM:<bo@example.net>\r\n", 250),
            _smtp(f"RCPT TO:<{user}>\r\n".encode(), 250),
            _smtp(b"DATA\r\n", 354),
            _smtp(sender.stuffed(message), 250),
        ]


class Lmtp(Smtp):
    via = "lmtp"
    greeting = _smtp(b"", 220), _smtp(b"LHLO sender.example\r\n", 250)


def _milter(events, reply, hangs_up=False):
    data = b"".join(milter_client.packet(*event) for event in events)
    return Turn(data, re.compile(reply, re.DOTALL), hangs_up)


class Milter:
    """Like Postfix, it writes events that need no reply together."""

    via = "milter"
    greeting = (_milter([milter_client.options(), *milter_client.greeting()], rb".{4}O.{12}"),)
    goodbye = (_milter([(b"Q", b"")], b"", hangs_up=True),)

    @staticmethod
    def request(message, user):
        return [
            _milter(milter_client.envelope([user]), _GO_ON),
            _milter(milter_client.content(message), b".*X-Spam-Probability.*" + _GO_ON),
        ]


def in_bulk(messages):
    """One request that gives the milter all of these without waiting, which costs least."""
    data = b"".join(turn.data for request in requests_for(Milter, messages) for turn in request)
    stamps = b"(?>.*?X-Spam-Probability.*?%b){%d}" % (_GO_ON, len(messages))
    return [Turn(data, re.compile(stamps, re.DOTALL))]


def requests_for(client, messages, user=USER):
    return [client.request(message, user) for message in messages]


def send_all(client, port, requests, reuse=1, in_flight=IN_FLIGHT, nap=0):
    """Send as fast as the server answers. Returns requests a second, by the wall clock."""
    scripts = (
        chain(client.greeting, *requests[at : at + reuse], client.goodbye)
        for at in range(0, len(requests), reuse)
    )
    start = time.perf_counter()
    converse(port, scripts, in_flight, nap)
    return len(requests) / (time.perf_counter() - start)
