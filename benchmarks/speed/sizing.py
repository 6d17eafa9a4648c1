"""What a lesson costs a site: in disk, when it comes alone, and in a rebuild."""

from statistics import median

from benchmarks import usage
from benchmarks.speed.clients import USER
from benchmarks.speed.commands import command_cost, wall_ms
from benchmarks.speed.readings import Reading
from benchmarks.speed.servers import cpu_cost, wait_for_quiet
from benchmarks.speed.suite import Suite
from benchmarks.speed.variations import fresh_messages
from spamd.daemon.control_client import ControlClient
from spamd.store.names import LEDGER_FILE
from tests.support.daemon import Daemon
from tests.support.programs import spamd

SINGLE_LESSONS = 50


class Sizing(Suite):
    rows = ("disk", "lesson", "rebuild")

    def disk(self):
        state = self.corpus.taught_folder() / "state"
        ledger = sum(path.stat().st_size for path in state.glob(f"{LEDGER_FILE}*"))
        yield Reading("disk: ledger, for a lesson", ledger / len(self.corpus.lessons), "bytes")
        yield Reading("disk: the site's tables", (usage.disk_bytes(state) - ledger) / 1e6, "MB")

    def lesson(self):
        """One at a time, as from TELL or IMAPSieve, so that each is committed and published."""
        lessons = list(fresh_messages(self.corpus, self.corpus.scaled(SINGLE_LESSONS)))
        with Daemon(self.corpus.taught_folder()) as daemon:
            control, waits = ControlClient(daemon.folder / "state/control.sock"), []
            wait_for_quiet(daemon.process.pid)
            seconds = cpu_cost(
                lambda: waits.extend(wall_ms(control.teach, *one, USER) for one in lessons),
                daemon.process.pid,
            )
        yield Reading("lesson: alone, through the daemon", seconds / len(lessons) * 1e3, "CPU ms")
        yield Reading("lesson: wait until it is durable", median(waits), "ms")

    def rebuild(self):
        config = self.corpus.taught_folder() / "spamd.yaml"
        seconds = command_cost(spamd, "rebuild", config=config)
        yield Reading("rebuild: for a lesson", seconds / len(self.corpus.lessons) * 1e3, "CPU ms")
