"""Runs the daemon over a large mail store: start-up, delay of a move, idle CPU, memory and disk.

    python -m benchmarks.mailboxes CORPUS [--mailboxes 10000] [--files 100]

CORPUS is a folder whose `index` has a `spam PATH` or `ham PATH` line for each message.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

from spamd.daemon.control_client import ControlClient
from tests.support.corpora import labelled
from tests.support.daemon import Daemon
from tests.support.maildirs import Maildir
from tests.support.programs import free_port, wait_until

# Each folder's share of a mailbox's files, and their flags.
FOLDERS = {"": (0.6, "S"), ".Junk": (0.1, ""), ".Archive": (0.2, "S"), ".Sent": (0.1, "S")}
IDLE_SECONDS = 60
USER_LESSONS = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--mailboxes", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=100, help="in each mailbox")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="spamd-mailboxes-") as name:
        folder = Path(name)
        mail = copy_corpus(options.corpus, folder / "corpus")
        mailboxes = [
            fill(folder / f"mail/d{n % 50}.example/user{n}", mail, options.files, random.Random(n))
            for n in range(options.mailboxes)
        ]
        print(f"{len(mailboxes):,} mailboxes, {len(mailboxes) * options.files:,} files", flush=True)
        smtp = {"listen": f"127.0.0.1:{free_port()}", "deliver": "maildir"}
        with Daemon(folder, maildir="mail/{domain}/{user}", smtp=smtp) as daemon:
            measure_first_start(daemon, mailboxes)
            measure_restart(daemon, mailboxes)
        measure_disk(daemon, mail)


def copy_corpus(corpus, folder):
    """The mailboxes hold hard links to these copies, so that a million files need little disk."""
    folder.mkdir()
    mail = {"spam": [], "ham": []}
    for number, (label, path) in enumerate(labelled(corpus)):
        (copy := folder / str(number)).write_bytes(path.read_bytes())
        os.utime(copy, (10**9 + number,) * 2)
        mail[label].append(copy)
    return mail


def fill(path, mail, files, draw):
    mailbox = Maildir(path, *FOLDERS, ".Trash")
    for folder, (share, flags) in FOLDERS.items():
        label = "spam" if folder == ".Junk" else "ham"
        for n, source in enumerate(draw.sample(mail[label], round(files * share))):
            os.link(source, f"{path}/{folder}/cur/1000000000.M{n}P{len(folder)}{label}:2,{flags}")
    return mailbox


def measure_first_start(daemon, mailboxes):
    start = time.monotonic()
    wait_until(lambda: "source=filed" in daemon.log, 600)
    report("a move during the first start", f"{move_seconds(daemon, mailboxes[-1]):.2f} s")
    wait_for_quiet(daemon)
    lessons = daemon.log.count("source=filed")
    report("first start", f"{lessons:,} lessons, {time.monotonic() - start:.0f} s")
    report("  its CPU time", f"{cpu_seconds(daemon):.0f} s")
    report("  peak memory", f"{memory_mb(daemon, 'VmHWM'):.0f} MB")


def measure_restart(daemon, mailboxes):
    daemon.stop()
    daemon.log_path.write_bytes(b"")
    start = time.monotonic()
    daemon.start()
    report("ready for mail after a restart", f"{time.monotonic() - start:.2f} s")
    wait_for_quiet(daemon)
    report("  CPU time to check each mailbox", f"{cpu_seconds(daemon):.0f} s")
    before = cpu_seconds(daemon)
    time.sleep(IDLE_SECONDS)
    report("idle", f"{(cpu_seconds(daemon) - before) / IDLE_SECONDS:.1%} of a core")
    report("resident, all processes", f"{memory_mb(daemon, 'VmRSS'):.0f} MB")
    delays = sorted(move_seconds(daemon, mailbox) for mailbox in mailboxes[:9])
    report("a move", f"{delays[len(delays) // 2]:.2f} s, at worst {delays[-1]:.2f} s")


def measure_disk(daemon, mail):
    """The growth of the state folder for each of ten more users."""
    before, draw = disk_bytes(daemon.folder / "state"), random.Random(0)
    for user in range(10):
        for label, paths in mail.items():
            chosen = draw.sample(paths, USER_LESSONS // 2)
            daemon.run("learn", f"--{label}", "--user", f"new{user}@example.org", *chosen)
    growth = (disk_bytes(daemon.folder / "state") - before) / 10
    report(f"disk for a user with {USER_LESSONS} lessons", f"{growth / 1000:.0f} KB")
    report("state folder before them", f"{before / 10**6:.0f} MB")


def move_seconds(daemon, mailbox):
    """From a move into Junk until the daemon logs its lesson."""
    with daemon.log_path.open("rb") as log:
        log.seek(0, os.SEEK_END)
        start = time.monotonic()
        mailbox.move(next((mailbox.path / "cur").iterdir()), ".Junk")
        user = f" user={mailbox.path.name}@".encode()
        wait_until(lambda: any(b"label=spam" in line and user in line for line in log), 600)
    return time.monotonic() - start


def wait_for_quiet(daemon):
    control = ControlClient(daemon.folder / "state/control.sock")
    while True:
        before = cpu_seconds(daemon)
        time.sleep(10)
        if cpu_seconds(daemon) - before < 0.5 and not control.status()["backlog"]:
            return


def processes(daemon):
    pid = daemon.process.pid
    return [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def cpu_seconds(daemon):
    stats = (Path(f"/proc/{pid}/stat").read_text() for pid in processes(daemon))
    ticks = sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:13])
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_mb(daemon, field):
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in processes(daemon))
    return sum(int(status.partition(f"{field}:")[2].split()[0]) for status in statuses) / 1024


def disk_bytes(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))


def report(name, figure):
    print(f"{name:<36}{figure}", flush=True)


if __name__ == "__main__":
    main()
