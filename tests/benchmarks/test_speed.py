import re
import subprocess
import sys

from benchmarks.speed.__main__ import ROWS
from tests.support import mail
from tests.support.corpora import PROJECT
from tests.support.programs import require


def test_every_row_gives_a_figure_on_a_tiny_corpus(tmp_path):
    for program in ("bogofilter", "rspamd", "redis-server", "smtp-sink"):
        require(program)
    mail.write_all(
        tmp_path / "data", [kind(n) for n in range(20) for kind in (mail.ham, mail.spam)]
    )
    index = [f"{'spam' if n % 2 else 'ham'} data/{n:05}.eml\n" for n in range(40)]
    (tmp_path / "index").write_text("".join(index))

    command = [sys.executable, "-m", "benchmarks.speed", tmp_path, "--runs=1", "--scale=0.002"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert set(re.findall(r"(?m)^(\w+): .* \(\S+ to \S+\)$", done.stdout)) == set(ROWS)
