"""The daemon's cost through each interface, and how it spreads over workers."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import count

from benchmarks.speed.clients import (
    REUSE,
    Lmtp,
    Milter,
    Smtp,
    Spamc,
    SpamcProcess,
    in_bulk,
    requests_for,
    send_all,
)
from benchmarks.speed.readings import Reading
from benchmarks.speed.rspamd import Rspamd
from benchmarks.speed.servers import Site
from benchmarks.speed.suite import Suite
from tests.support.programs import spamd

CONNECTIONS = {1: "a connection for each message", REUSE: "reused connections"}
WARM_UP = 200
SATURATING_CLIENTS = 16
SATURATING_ROUNDS = 10
BULK = 10
NAP_SECONDS = 0.004


class Interfaces(Suite):
    rows = ("spamc", "smtp", "milter", "lmtp", "workers")

    def __init__(self, corpus):
        super().__init__(corpus)
        self._site = cache(self._start_site)
        self._turns = count()

    def start_run(self):
        self._rate = cache(self._measure)
        self._rspamd_rate = cache(lambda: self._rspamd.rate(self.corpus.traffic))

    def spamc(self):
        for client in (Spamc, SpamcProcess):
            rates = self._rate(client, 1), "/CPU-s", self._rspamd_rate()
            yield Reading(f"spamc: {client.verb}", *rates, "rspamd")

    def smtp(self):
        for reuse, how in CONNECTIONS.items():
            rates = self._rate(Smtp, reuse), "/CPU-s", self._rspamd_rate()
            yield Reading(f"smtp: {how}", *rates, "rspamd")

    def milter(self):
        return self._against_smtp(Milter)

    def lmtp(self):
        return self._against_smtp(Lmtp)

    def workers(self):
        """Through the milter and in bulk, so that no client or next hop takes much of a core."""
        (one, one_cost, _), (two, two_cost, client) = map(self._saturate, (1, 2))
        yield Reading("workers: two, by the clock", two, "/s", one, "one worker")
        yield Reading(
            "workers: two, CPU time for a message", two_cost, "µs", one_cost, "one worker"
        )
        yield Reading("workers: the client's CPU time for a message", client, "µs")
        # Cores that share a cache, or a host, are not quite free even of each other.
        alone, together = (n / self._seconds_to_score(n) for n in (1, 2))
        size = len(self.corpus.files)
        title = "workers: two commands that share nothing"
        yield Reading(title, together * size, "/s", alone * size, "one command")

    def _against_smtp(self, client):
        for reuse, how in CONNECTIONS.items():
            ours, smtp = (1e6 / self._rate(kind, reuse) for kind in (client, Smtp))
            yield Reading(f"{client.via}: {how}", ours, "CPU µs", smtp, "smtp")

    def _measure(self, client, reuse):
        # To a new user, so that each delivery record is a new row.
        site, user = self._site(2), f"user{next(self._turns)}@example.org"
        requests = requests_for(client, self.corpus.traffic, user)
        port = site.ports[client.via]
        return len(requests) / site.cpu_cost(lambda: send_all(client, port, requests, reuse))

    def _saturate(self, workers):
        mail, site, rates = self.corpus.traffic, self._site(workers), []
        requests = [in_bulk(mail[at : at + BULK]) for at in range(0, len(mail), BULK)]
        send = partial(send_all, Milter, site.ports["milter"], requests * SATURATING_ROUNDS)
        start = time.process_time()
        seconds = site.cpu_cost(
            lambda: rates.append(send(REUSE // BULK, SATURATING_CLIENTS, NAP_SECONDS))
        )
        ours, count = time.process_time() - start, len(mail) * SATURATING_ROUNDS
        return rates[0] * len(mail) / len(requests), seconds / count * 1e6, ours / count * 1e6

    def _seconds_to_score(self, commands):
        config, start = self._site(1).daemon.config, time.perf_counter()
        score = partial(spamd, "score", config=config)
        with ThreadPoolExecutor(commands) as pool:
            list(pool.map(score, [self.corpus.everything] * commands))
        return time.perf_counter() - start

    def _start_site(self, workers):
        site = self.enter_context(Site(self.corpus.taught_folder(), workers=workers))
        requests = requests_for(Spamc, self.corpus.traffic[:WARM_UP])
        site.cpu_cost(lambda: send_all(Spamc, site.ports["spamc"], requests))
        return site

    @cached_property
    def _rspamd(self):
        peer = self.enter_context(Rspamd(self.corpus.new_folder()))
        peer.learn(self.corpus.lessons)
        peer.rate(self.corpus.traffic[:WARM_UP])
        return peer
