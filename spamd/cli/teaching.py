"""What `learn` and `forget` share: the way to the ledger, and the tally."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice

from spamd.cli.batch import Batch
from spamd.cli.options import user_of
from spamd.cli.terminal import track_training
from spamd.errors import UnavailableError
from spamd.labels import Label, Outcome, Source
from spamd.settings import Settings

LESSONS_PER_COMMIT = 4000

_WORDS = {
    Outcome.LEARNED: "learned",
    Outcome.RELABELLED: "relabelled",
    Outcome.KNOWN: "already known",
    Outcome.OUTRANKED: "overruled by a later lesson",
    Outcome.FORGOTTEN: "forgotten",
    Outcome.UNKNOWN: "had no lesson",
}


def teach(
    settings: Settings, address: str | None, label: Label | None, paths: Sequence[str]
) -> None:
    left_out = None
    if label is Label.HAM and any(map(os.path.isdir, paths)):
        from spamd.mailboxes.roles import Roles

        left_out = Roles(settings.folders).is_unwanted  # a Maildir's Junk and Trash are not ham
    batch = Batch(settings, paths, left_out)
    messages = (message for _, message in batch.messages("Learning" if label else "Forgetting"))
    way = _directly if _may_write(settings) else _through_daemon
    tally = Counter(way(settings, address, label, messages))
    counts = ", ".join(
        f"{tally[outcome]} {_WORDS[outcome]}" for outcome in Outcome if tally[outcome]
    )
    what = f"{label.capitalize()} for" if label else "For"
    print(f"{what} {address or 'the site'}: {counts or 'no messages'}.")
    batch.end()


def _may_write(settings: Settings) -> bool:
    folder = settings.state_dir
    while not os.path.exists(folder):  # it is made on first use
        folder = folder.parent
    return os.access(folder, os.W_OK | os.X_OK)


def _directly(
    settings: Settings, address: str | None, label: Label | None, messages: Iterator[bytes]
) -> Iterator[Outcome]:
    from spamd.engine.lesson import Lesson
    from spamd.engine.trainer import Trainer

    user = user_of(settings, address)
    lessons = (Lesson.of(message, label, user, Source.COMMAND) for message in messages)
    with closing(Trainer(settings, track_training)) as trainer:
        more = True
        while more:
            # Read first, so that a slow pipe does not hold the lock.
            chunk = list(islice(lessons, LESSONS_PER_COMMIT))
            more = len(chunk) == LESSONS_PER_COMMIT
            outcomes = trainer.apply(chunk, more=more)
            if os.path.exists(settings.control_socket):  # for the daemon's log and metrics
                from spamd.daemon.control_client import tell_daemon
                from spamd.daemon.receipt import Receipt

                tell_daemon(settings.control_socket, map(Receipt.of, chunk, outcomes))
            yield from outcomes


def _through_daemon(
    settings: Settings, address: str | None, label: Label | None, messages: Iterator[bytes]
) -> Iterator[Outcome]:
    from spamd.daemon.control_client import ControlClient

    try:
        daemon = ControlClient(settings.control_socket)
        for message in messages:
            yield daemon.teach(message, label, address)
    except UnavailableError as error:
        raise UnavailableError(
            f"cannot write to the state folder {settings.state_dir}, and {error}"
        ) from None
