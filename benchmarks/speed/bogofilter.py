"""bogofilter in bulk mode, at its fastest: no config, a large cache and no transaction log."""

import subprocess

from spamd.labels import Label
from tests.support.programs import require

FAILED = 3  # lower exit codes are verdicts


class Bogofilter:
    def __init__(self, folder):
        self._command = [require("bogofilter"), "-C", "-d", folder, "-b"]
        self._command += ["--db-transaction=no", "--db-cachesize=64"]

    def learn(self, lessons):
        for wanted, flag in ((Label.SPAM, "-s"), (Label.HAM, "-n")):
            self._run(flag, [path for path, label in lessons if label is wanted])

    def score(self, paths):
        assert self._run("-TT", paths).count(b"\n") >= len(paths)

    def _run(self, flag, paths):
        names = b"".join(bytes(path) + b"\n" for path in paths)
        done = subprocess.run([*self._command, flag], input=names, capture_output=True)
        assert 0 <= done.returncode < FAILED, done.stderr
        return done.stdout
