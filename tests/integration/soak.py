"""Sends mail through Postfix while spamd, its workers and the next hop are killed at random.

As root: `python -m tests.integration.soak`. The mail and the kills are shared out among the four
Postfix recipes. It exits 1 if accepted mail was lost or altered, or a duplicate has no cause.
"""

import argparse
import hashlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.integration.tastes import ANA, CY
from tests.support import mail
from tests.support.corpora import PROJECT
from tests.support.daemon import Daemon
from tests.support.postfix import RECIPES, Postfix
from tests.support.programs import free_port, is_listening, wait_until
from tests.support.recipes import Recipe

SENDERS = 8
LEAD = 100  # how far the senders may run ahead of delivery, so that every kill meets traffic
PATIENCE = 180
FAULTS = ("lost", "altered", "unexplained duplicates")


def letter(number):
    """The sender, which tells the letters apart, the recipients and the text."""
    draw = random.Random(number)
    text = draw.choice([mail.ham, mail.spam])(number)
    text += b".a leading dot, and \xe9\r\n" * draw.choice([1, 10, 100, 100, 4000])
    return f"{number}@example.net", draw.choice([[ANA], [CY], [ANA, CY]]), text


def children(pid, named=b""):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (process / "stat").read_text().rpartition(")")[2].split()[:2]
            if int(parent) == pid and state != "Z" and named in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


class Sink:
    def __init__(self, folder):
        self.port = free_port()
        self.journal = folder / "journal"
        self.journal.touch()

    def __enter__(self):
        module = [sys.executable, "-m", "tests.integration.soak_sink"]
        self.process = subprocess.Popen([*module, str(self.port), self.journal], cwd=PROJECT)
        wait_until(lambda: is_listening(self.port), PATIENCE)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def count(self):
        return self.journal.read_bytes().count(b"\n")


class Soak:
    def __init__(self, postfix, daemon, sink, seed):
        self.postfix, self.daemon, self.sink = postfix, daemon, sink
        self.draw = random.Random(seed)
        self.tally = Counter()
        self.doubts = []  # a sender, each time that its whole message got no 250
        self.delivered = 0
        self.stopped = threading.Event()

    def run(self, messages, kills):
        moments = sorted(self.draw.sample(range(1, messages * 9 // 10), kills))
        victims = [self.kill_spamd, self.kill_worker, self.kill_next_hop] * kills
        with ThreadPoolExecutor(SENDERS) as pool:
            try:
                sending = [pool.submit(self.send, number) for number in range(messages)]
                for moment, kill in zip(
                    moments, self.draw.sample(victims[:kills], kills), strict=True
                ):
                    self.await_delivery(moment)
                    kill()
                self.await_delivery(messages)
                for future in sending:
                    future.result()
            finally:
                self.stopped.set()
        wait_until(lambda: not self.postfix.holds_mail(), PATIENCE, "the queue to drain")
        return self.audit(messages)

    def await_delivery(self, count):
        """Wait for that many deliveries, or until none has come for long: the audit tells why."""
        while self.delivered < count:
            try:
                wait_until(lambda: self.sink.count() > self.delivered, PATIENCE)
            except AssertionError:
                self.stopped.set()
                return
            self.delivered = self.sink.count()

    def send(self, number):
        """Try until Postfix accepts, as a sending mail server would."""
        sender, recipients, text = letter(number)
        while not self.stopped.is_set():
            if number < self.delivered + LEAD and self.offer(sender, recipients, text):
                return
            time.sleep(0.1)

    def offer(self, sender, recipients, text):
        is_accepted = False
        with suppress(OSError), self.postfix.client() as client:
            replies = [client.mail(sender), *map(client.rcpt, recipients)]
            if all(code == 250 for code, _ in replies):
                try:
                    is_accepted = client.data(text)[0] == 250
                finally:
                    self.doubts += [] if is_accepted else [sender]
        return is_accepted

    def kill_spamd(self):
        self.daemon.kill()
        self.daemon.start()
        self.tally["kills of spamd"] += 1

    def kill_worker(self):
        self.kill_one(lambda: children(self.daemon.process.pid))
        self.tally["kills of a worker or the learner"] += 1

    def kill_next_hop(self):
        """Under the two SMTP recipes, spamd's next hop is Postfix's second smtpd."""
        port = self.postfix.recipe.ports[10026]
        if f":{port} " in self.postfix.recipe.text("master.cf"):
            self.kill_one(lambda: children(self.postfix.process.pid, b"127.0.0.1:%d\0" % port))
        self.sink.restart()
        self.tally["kills of the next hop"] += 1

    def kill_one(self, candidates):
        with suppress(ProcessLookupError):
            os.kill(self.draw.choice(wait_until(candidates, PATIENCE)), signal.SIGKILL)

    def audit(self, messages):
        copies = defaultdict(list)
        for line in self.sink.journal.read_text().splitlines():
            sender, recipients, verdicts, digest = json.loads(line)
            for recipient in recipients:
                copies[sender, recipient].append((verdicts, digest))
        doubts = Counter(self.doubts) + self.postfix_doubts()
        tally = self.tally
        for sender, recipients, text in map(letter, range(messages)):
            tally["messages"] += 1
            for found in (copies[sender, recipient] for recipient in recipients):
                tally["copies due"] += 1
                tally["lost"] += not found
                tally["duplicates"] += len(found[1:])
                tally["unexplained duplicates"] += len(found[1 + doubts[sender] :])
                for verdicts, digest in found:
                    is_intact = digest == hashlib.sha256(text).hexdigest() and len(verdicts) == 1
                    tally["altered"] += not is_intact
                    tally["unscored"] += verdicts == ["unscored"]
        return tally

    def postfix_doubts(self):
        """How often, for each sender, Postfix sent a whole message and then got no 250."""
        senders, doubts = {}, Counter()
        for queue_id, event in re.findall(r"\]: (\w+): (.*)", self.postfix.log):
            if match := re.match(r"from=<(.*?)>", event):
                senders[queue_id] = match[1]
            elif re.search(r"(?i)status=deferred .*end of data", event):
                doubts[senders[queue_id]] += 1
        return doubts


def soak(recipe_name, folder, messages, kills, seed):
    """Run one recipe, and return the counts."""
    recipe = Recipe(f"postfix/{recipe_name}")
    with Sink(folder) as sink:
        mailboxes = f"127.0.0.1:{sink.port}"
        with (
            Postfix(recipe, mailboxes) as postfix,
            Daemon(folder, workers=2, **recipe.spamd_keys(mailboxes)) as daemon,
        ):
            for label, make in (("ham", mail.ham), ("spam", mail.spam)):
                lessons = mail.write_all(folder / label, map(make, range(20)))
                daemon.run("learn", f"--{label}", lessons)
            return Soak(postfix, daemon, sink, seed).run(messages, kills)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    messages, kills = asked.messages // len(RECIPES), asked.kills // len(RECIPES)
    total = Counter()
    for name in RECIPES:
        with tempfile.TemporaryDirectory() as folder:
            tally = soak(name, Path(folder), messages, kills, f"{asked.seed} {name}")
        print(name, json.dumps(tally, sort_keys=True), flush=True)
        total.update(tally)
    print("total", json.dumps(total, sort_keys=True))
    return any(total[fault] for fault in FAULTS)


if __name__ == "__main__":
    sys.exit(main())
