import json
import subprocess
import sys

from tests.support import mail
from tests.support.corpora import PROJECT
from tests.support.programs import spamd

# It ranks without fault, in digits that a float would drop, and calls everything spam.
PEER = """
import sys
for line in open(sys.argv[3] + "/index"):
    label = line.split()[0]
    print(label, "0." + "9" * (40 if label == "spam" else 30))
"""


def test_the_table_agrees_with_eval_and_ranks_a_peer_exactly(tmp_path):
    mail.write_all(tmp_path, [kind(n) for n in range(510) for kind in (mail.ham, mail.spam)])
    index = [f"{'spam' if n % 2 else 'ham'} {n:05}.eml\n" for n in range(1020)]
    (tmp_path / "index").write_text("".join(index))
    (tmp_path / "peer.py").write_text(PEER)
    command = [sys.executable, "-m", "benchmarks.accuracy", tmp_path, "--only=default"]
    command += ["--only=crm114", "--peers", tmp_path / "peer.py"]

    lines = subprocess.check_output(command, cwd=PROJECT, text=True).splitlines()

    rows = {name: cells for name, *cells in (line.strip("| ").split(" | ") for line in lines)}
    figures = json.loads(spamd("eval", "--json", "--shuffle=1", tmp_path).stdout)["all"]
    assert rows["default"][3].startswith(f"{figures['one_minus_roca_percent']:.3f}, ")
    assert rows["crm114"][:3] == ["0.000", "0.000", "510"]
