"""Runs a command as in a terminal window."""

import os
import pty
import subprocess
import termios
from contextlib import suppress

from tests.support.programs import SPAMD


def in_terminal(*arguments, columns=80, **variables):
    """All that spamd writes to a terminal of this width, escape sequences included."""
    unset = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, columns))
    output = b""
    with subprocess.Popen(
        [*SPAMD, *map(str, arguments)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=environment | {"TERM": "xterm-256color", **variables},
    ) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as window, suppress(OSError):  # Linux ends with EIO
            while more := window.read(65536):
                output += more
    assert process.returncode == 0, output
    return output.decode().replace("\r\n", "\n")
