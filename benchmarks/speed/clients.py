"""A client for each interface. Each turns a message into a request ahead of time, to stay cheap."""

import json
import queue
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from tests.support import milter_client, sender, spamc_client

IN_FLIGHT = 4
REUSE = 50  # messages on a connection that is reused
USER = "ana@example.org"
CONTINUE = (b"c", b"")


class Spamc:
    via, verb = "spamc", "CHECK"

    def __init__(self, port):
        self._socket = spamc_client.connect(port)

    @classmethod
    def request(cls, message, user):
        return spamc_client.request(cls.verb, message, User=user)

    def send(self, request):
        self._socket.sendall(request)
        self.check(spamc_client.read_all(self._socket))

    def check(self, reply):
        assert b" 0 EX_OK\r\n" in reply[:30], reply[:200]

    def close(self):
        self._socket.close()


class SpamcProcess(Spamc):
    verb = "PROCESS"


class RspamdScan(Spamc):
    """rspamd closes the connection after each reply, as a spamc server does."""

    @staticmethod
    def request(message, user):
        return http_post("/checkv2", message)

    def check(self, reply):
        assert "symbols" in json.loads(reply.partition(b"\r\n\r\n")[2]), reply


def http_post(path, body):
    return f"POST {path} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


class Smtp:
    """It waits for each reply, as Postfix's before-queue proxy does. Pipelining costs less."""

    via = "smtp"

    def __init__(self, port):
        self._sender = sender.Sender(f"127.0.0.1:{port}", lmtp=self.via == "lmtp")
        self._sender.hello()

    @staticmethod
    def request(message, user):
        return user, sender.stuffed(message)

    def send(self, request):
        user, data = request
        self._sender.start_data(user)
        self._sender.write(data)
        self._sender.hear(expect=250)

    def close(self):
        with self._sender:
            self._sender.say("QUIT", expect=221)


class Lmtp(Smtp):
    via = "lmtp"


class Milter:
    """Like Postfix, it writes events that need no reply together."""

    via = "milter"

    def __init__(self, port):
        self._client = milter_client.MilterClient(port)
        self._client.socket.sendall(_packets(milter_client.greeting()))

    @staticmethod
    def request(message, user):
        return _packets(milter_client.envelope([user])), _packets(milter_client.content(message))

    def send(self, request):
        envelope, content = request
        self._client.socket.sendall(envelope)
        assert self._client.read() == CONTINUE
        self._client.socket.sendall(content)
        edits = [letter for letter, _ in iter(self._client.read, CONTINUE)]
        assert b"i" in edits, edits

    def close(self):
        with self._client:
            self._client.say([(b"Q", b"")])


def _packets(events):
    return b"".join(milter_client.packet(*event) for event in events)


def requests_for(client, messages, user=USER):
    return [client.request(message, user) for message in messages]


def send_all(client, port, requests, reuse=1, in_flight=IN_FLIGHT):
    """Send as fast as the server answers. Returns messages a second, by the wall clock."""
    waiting = queue.SimpleQueue()
    for at in range(0, len(requests), reuse):
        waiting.put(requests[at : at + reuse])

    def work():
        with suppress(queue.Empty):
            while session := waiting.get_nowait():
                with closing(client(port)) as connection:
                    for request in session:
                        connection.send(request)

    start = time.perf_counter()
    in_threads(work, in_flight)
    return len(requests) / (time.perf_counter() - start)


def in_threads(work, count):
    with ThreadPoolExecutor(count) as pool:
        for job in [pool.submit(work) for _ in range(count)]:
            job.result()
