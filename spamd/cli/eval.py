"""`spamd eval`: how well would spamd have done on this mail?"""

import json
import random
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spamd.cli.options import config_option, json_option
from spamd.cli.terminal import complain, with_progress
from spamd.errors import InputError, SpamdError
from spamd.labels import Label
from spamd.mailboxes.files import read_message
from spamd.reports.corpus import read_index
from spamd.reports.output_files import check_output, write_private
from spamd.settings import Settings

if TYPE_CHECKING:
    from spamd.reports.evaluation import Evaluation

OUTPUT_FILE = click.Path(path_type=Path, readable=False)


@click.command("eval")
@click.argument("corpus", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--feedback",
    type=click.Choice(["all", "errors"]),
    default="all",
    show_default=True,
    help="Learn every message, or the first 1,000 and then only the mistakes.",
)
@click.option("--shuffle", "seed", type=int, metavar="SEED", help="Replay in a random order.")
@click.option("--scores", type=OUTPUT_FILE, metavar="FILE", help="Write `LABEL LOG_ODDS` lines.")
@click.option("--report", type=OUTPUT_FILE, metavar="FILE", help="Write an HTML page with plots.")
@json_option
@config_option
def command(
    corpus: Path,
    feedback: str,
    seed: int | None,
    scores: Path | None,
    report: Path | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Measure accuracy on a corpus or a Maildir.

    Each message is scored and then learned, from empty and apart from the live state. CORPUS is a
    user's Maildir, or a folder whose file `index` has one `spam PATH` or `ham PATH` a line.
    """
    from spamd.reports.evaluation import Evaluation
    from spamd.reports.replay import Feedback, replay

    if report and not find_spec("matplotlib"):
        raise SpamdError("--report needs matplotlib, the `plots` extra: pip install matplotlib")
    entries = _entries(settings, corpus)
    if seed is not None:
        random.Random(seed).shuffle(entries)
    for output in filter(None, (scores, report)):
        check_output(output)
    trials = list(replay(settings, _readable(settings, entries), Feedback(feedback)))
    if not trials:
        raise InputError(f"{corpus}: holds no mail to replay")
    evaluation = Evaluation(str(corpus), trials, Feedback(feedback), settings.thresholds)
    if scores:
        scores.write_text("".join(f"{t.label} {t.score.log_odds!r}\n" for t in trials))
    if report:
        from spamd.reports.evaluation_page import evaluation_page

        write_private(report, evaluation_page(evaluation))
    if as_json:
        print(json.dumps(evaluation.as_json()))
    else:
        _show(evaluation)
    if len(trials) < len(entries):
        sys.exit(1)


def _entries(settings: Settings, corpus: Path) -> list[tuple[Path, Label]]:
    from spamd.mailboxes.filed import filed_messages

    if not corpus.is_dir():
        return read_index(corpus)
    if (corpus / "index").is_file():
        return read_index(corpus / "index")
    if entries := filed_messages(settings, corpus):
        return entries
    raise InputError(f"{corpus}: has no file `index`, and is not a Maildir with mail in it")


def _readable(
    settings: Settings, entries: list[tuple[Path, Label]]
) -> Iterator[tuple[str, Label, bytes]]:
    for path, label in with_progress(entries, "Replaying", len(entries)):
        try:
            yield str(path), label, read_message(path, settings.limits.message_bytes)
        except InputError as error:
            complain(error)


def _show(evaluation: "Evaluation") -> None:
    from spamd.reports import evaluation_text as text
    from spamd.reports.screen import Screen, table

    tables = [text.figure_rows(evaluation), *map(text.comparison_rows, evaluation.comparisons())]
    Screen().show([text.introduction(evaluation), *map(table, tables), text.advice(evaluation)])
