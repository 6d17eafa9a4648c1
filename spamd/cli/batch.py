"""The messages that a command was given. One that cannot be read does not stop the others."""

import gc
import sys
from collections.abc import Iterator, Sequence

from spamd.cli.terminal import complain, with_progress
from spamd.errors import InputError
from spamd.mailboxes.files import count_hint, messages_in
from spamd.mailboxes.walk import LeftOut
from spamd.settings import Settings


class Batch:
    def __init__(self, settings: Settings, paths: Sequence[str], left_out: LeftOut = None) -> None:
        self._paths = paths
        self._left_out = left_out
        self._limit = settings.limits.message_bytes
        self._failed = False

    def messages(self, verb: str | None) -> Iterator[tuple[str, bytes]]:
        """Each message with its name. `verb` labels the progress bar; None means no bar."""
        gc.freeze()  # spares the last collection, at exit
        items = messages_in(self._paths, self._limit, self._left_out)
        if verb and sys.stderr.isatty():
            items = with_progress(items, verb, count_hint(self._paths, self._left_out))
        for name, message in items:
            if isinstance(message, InputError):
                complain(message)
                self._failed = True
            else:
                yield name, message

    def end(self) -> None:
        sys.stdout.flush()  # a closed pipe shows here, where Click deals with it
        if self._failed:
            sys.exit(1)
