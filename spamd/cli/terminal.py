"""What commands write for people: complaints and progress."""

import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

from spamd.message.inert import inert

T = TypeVar("T")

PATIENCE_SECONDS = 0.5


def complain(problem: object) -> None:
    print(f"spamd: {inert(str(problem))}", file=sys.stderr)


def track_training(ids: list[int]) -> Iterator[int]:
    return with_progress(ids, "Training", len(ids))


def with_progress(items: Iterable[T], verb: str, total: int | None = None) -> Iterator[T]:
    """Yield the items. In a terminal, a bar appears once the work has turned out to be long."""
    remaining = iter(items)
    if not sys.stderr.isatty():
        yield from remaining
        return
    done, start = 0, monotonic()
    for item in remaining:
        yield item
        done += 1
        if monotonic() - start > PATIENCE_SECONDS:
            break
    else:
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        yield from progress.track(remaining, total, completed=done, description=verb)
