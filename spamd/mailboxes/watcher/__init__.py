"""Watches the mailboxes and `train_dir`, and teaches what people do there.

`finder` lists the places. `notifier` and `sweep` put those that change on the `agenda`, and `loop`
visits them: a `mailbox` by the `rules`, a `tray` by its label. Lessons leave by the `outbox`.
"""

from spamd.mailboxes.watcher.loop import Watcher
from spamd.mailboxes.watcher.outbox import Teacher

__all__ = ["Teacher", "Watcher"]
