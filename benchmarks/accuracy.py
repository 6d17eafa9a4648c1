"""Replays a corpus through spamd's models and through other filters, and prints one table.

    python -m benchmarks.accuracy CORPUS [--peers SCRIPT] [--only TEXT]...

Each row scores every message and then learns it, from empty: once in the order of CORPUS/index,
and once in each shuffle. `python SCRIPT online PEER FOLDER` must do the same for another filter,
and print a `LABEL PROBABILITY` line for each message.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

from spamd.mailboxes.files import read_message
from spamd.reports.corpus import read_index
from spamd.reports.evaluation import columns
from spamd.reports.metrics import mistakes, ranking_error_percent
from spamd.reports.replay import WARM_UP, Feedback, replay
from spamd.settings import ModelSpec, Settings
from spamd.settings.keys import DEFAULT_MODELS

SEEDS = (1, 2, 3)
PEERS = ("bogofilter", "crm114", "rspamd", "spamassassin", "spamprobe")
ALONE = (
    *(ModelSpec(kind, "char", "text") for kind in ("M1", "M2", "M3", "M4")),
    *(ModelSpec(kind, "word", "all") for kind in ("M1", "M2", "M3", "M4")),
    *DEFAULT_MODELS,
)
CONFIGS = {
    "M4 char text counts, against the null": Settings(models=(ALONE[3],), ham_model="uniform"),
    **{spec.name: Settings(models=(spec,)) for spec in ALONE},
    **{f"default, combine: {how}": Settings(combine=how) for how in ("average", "map", "ml")},
    "default": Settings(),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", metavar="CORPUS", type=Path)
    parser.add_argument("--peers", metavar="SCRIPT", type=Path)
    parser.add_argument(
        "--only", metavar="TEXT", action="append", help="rows with this in the name"
    )
    options = parser.parse_args()

    filters = {name: partial(our_scores, settings) for name, settings in CONFIGS.items()}
    if options.peers:
        filters |= {peer: partial(peer_scores, options.peers, peer) for peer in PEERS}
    entries = read_index(options.corpus.absolute() / "index")
    print(f"| | In order | After {WARM_UP:,} | Errors | Shuffles | Their mean |")
    print("|---|---|---|---|---|---|")
    for name, scores_of in filters.items():
        if any(text in name for text in options.only or [""]):
            print("|", " | ".join([name, *figures(scores_of, entries)]), "|", flush=True)


def figures(scores_of, entries):
    is_spam, scores = scores_of(entries)
    others = [ranking_error_percent(*scores_of(shuffled(entries, seed))) for seed in SEEDS]
    return [
        f"{ranking_error_percent(is_spam, scores):.3f}",
        f"{ranking_error_percent(is_spam[WARM_UP:], scores[WARM_UP:]):.3f}",
        str(mistakes(is_spam, scores).sum()),
        ", ".join(f"{figure:.3f}" for figure in others),
        f"{mean(others):.3f}",
    ]


def shuffled(entries, seed):
    """The order of `spamd eval --shuffle SEED`."""
    random.Random(seed).shuffle(entries := list(entries))
    return entries


def our_scores(settings, entries):
    limit = settings.limits.message_bytes
    mail = ((str(path), label, read_message(path, limit)) for path, label in entries)
    return columns(list(replay(settings, mail, Feedback.ALL)))


def peer_scores(script, peer, entries):
    """Ranks, with 0 for one half: a float cannot tell a peer's surest probabilities apart."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "index").write_text("".join(f"{label} {path}\n" for path, label in entries))
        lines = subprocess.check_output([sys.executable, script, "online", peer, folder], text=True)
    labels, scores = zip(*map(str.split, lines.splitlines()), strict=True)
    _, ranks = np.unique([Decimal(score) for score in ("0.5", *scores)], return_inverse=True)
    return np.array(labels) == "spam", ranks[1:] - ranks[0]


if __name__ == "__main__":
    main()
