"""Real mail, which lies beside the checkout and is never copied into it."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
SHARED_CORPORA = PROJECT.parent / "shared" / "corpora"


def labelled(folder):
    """The (label, path) pairs of a corpus, in the order of its index."""
    lines = (folder / "index").read_text().splitlines()
    return [(label, folder / name) for label, name in map(str.split, lines)]
