"""A worker's memory: for one large message, and in ordinary service."""

import base64
import random

from benchmarks import usage
from benchmarks.speed.clients import Lmtp, Milter, Smtp, SpamcProcess, requests_for, send_all
from benchmarks.speed.readings import Reading
from benchmarks.speed.servers import Site
from benchmarks.speed.suite import Suite
from tests.support import mail

LARGE_BYTES = 50 * 10**6
CLIENTS = (SpamcProcess, Smtp, Lmtp, Milter)


class Memory(Suite):
    rows = ("memory",)

    def memory(self):
        large = large_message(self.corpus.scaled(LARGE_BYTES))
        size, owned = len(large) / 1e6, []
        for client in CLIENTS:
            # A new worker each time, since memory that one has freed would hide the next peak.
            with Site(self.corpus.taught_folder(), workers=1) as site:
                [worker], port = site.daemon.pids("worker"), site.ports[client.via]
                send_all(client, port, requests_for(client, self.corpus.traffic))
                usage.forget_peak(worker)
                before = usage.memory_bytes(worker, "VmRSS")
                send_all(client, port, requests_for(client, [large]))
                growth = usage.memory_bytes(worker, "VmHWM") - before
                site.check()
                owned.append(usage.private_bytes(worker))
            title = f"memory: peak for a large message, {client.via}"
            yield Reading(title, growth / 1e6, "MB", size, "its size")
        yield Reading("memory: a worker's own, after all that", max(owned) / 1e6, "MB")


def large_message(size):
    """A short note and one attachment, as most large mail is."""
    attachment = base64.encodebytes(random.Random(0).randbytes(size * 57 // 78)).decode()
    body = (
        "--part\n\nThe film is attached.\n--part\nContent-Type: video/mp4\n"
        f"Content-Transfer-Encoding: base64\n\n{attachment}--part--"
    )
    return mail.message("Film", body, fields="Content-Type: multipart/mixed; boundary=part\n")
