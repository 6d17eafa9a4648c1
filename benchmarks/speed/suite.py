"""Rows that share their servers."""

from contextlib import ExitStack


class Suite(ExitStack):
    """Each name in `rows` is a method, which makes one run and yields its readings."""

    rows = ()

    def __init__(self, corpus):
        super().__init__()
        self.corpus = corpus

    def start_run(self):
        """Drop the figures that the rows of the last run shared."""
