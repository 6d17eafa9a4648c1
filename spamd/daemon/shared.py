"""What all of the daemon's processes share, for as long as it runs."""

import time

from spamd.daemon.board import Board
from spamd.daemon.log import Log
from spamd.daemon.pipe import LinePipe


class Shared:
    def __init__(self, log_format: str) -> None:
        self.started = time.time()
        self.board = Board()
        self.log = Log(self.board, log_format)
        self.deliveries = LinePipe()
