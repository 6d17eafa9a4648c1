"""`spamd strings`: the four models on plain strings."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from math import isnan
from random import Random
from typing import Any
from unicodedata import normalize

import click

from spamd.cli.options import json_option
from spamd.cli.terminal import complain
from spamd.errors import InputError
from spamd.message.inert import inert
from spamd.models.strings import StringModel
from spamd.reports.diagrams import Diagram
from spamd.reports.working import working_json, working_text


class Number(click.FloatRange):
    """Click's own range lets `nan` through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if isnan(number) else number


def _composed(text: str) -> str:
    """An accented letter is one symbol, however it was typed."""
    return normalize("NFC", text)


def _training_set(path: str) -> list[str]:
    try:
        with click.open_file(path, encoding="utf-8-sig") as file:
            strings = _composed(file.read()).split()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text ({error.reason})") from None
    if not strings:
        raise InputError(f"{path}: holds no strings to train on")
    return strings


def with_model(action: Callable[..., None]) -> Callable[..., None]:
    """Add the options that make a model, and pass that model in their place."""

    @click.option(
        "--model",
        "kind",
        type=click.Choice(["M1", "M2", "M3", "M4"]),
        required=True,
        help="A symbol depends on: M1 nothing, M2 its position, "
        "M3 its position and the symbol before, M4 the symbols before.",
    )
    @click.option(
        "--train", metavar="FILE", required=True, help="Strings, separated by white space."
    )
    @click.option("--alphabet", metavar="ABCD", help="All symbols. Default: those of --train.")
    @click.option("--order", type=click.IntRange(1, 7), default=1, help="How far back M4 looks.")
    @click.option(
        "--smoothing", type=Number(0, 1e9), default=0, help="Add this to every count. Default: 0."
    )
    @click.option(
        "--prior",
        type=Number(0, 1, min_open=True, max_open=True),
        default=0.5,
        help="The chance of the model against the null, when scoring. Default: 0.5.",
    )
    # Every command takes --config, so that a wrapper can always pass it. No key bears on strings.
    @click.option("--config", expose_value=False, hidden=True)
    @wraps(action)
    def run(
        kind: str,
        train: str,
        alphabet: str | None,
        order: int,
        smoothing: float,
        prior: float,
        **rest: Any,
    ) -> None:
        if order != 1 and kind != "M4":
            raise InputError("--order is only for --model M4")
        if alphabet is not None:
            alphabet = "".join(_composed(alphabet).split())
        action(StringModel(kind, _training_set(train), alphabet, order, smoothing, prior), **rest)

    return run


@click.group("strings")
def command() -> None:
    """Try the four models on plain strings of any alphabet."""


@command.command()
@with_model
@json_option
@click.argument("strings", metavar="STRING...", nargs=-1, required=True)
def score(model: StringModel, strings: tuple[str, ...], as_json: bool) -> None:
    """Did the model generate this, or did chance?"""
    failed = False
    for string in strings:
        try:
            working = model.score(_composed(string))
        except InputError as error:
            complain(error)
            failed = True
        else:
            print(json.dumps(working_json(working)) if as_json else working_text(model, working))
    sys.exit(int(failed))


@command.command()
@with_model
@click.option("--count", type=click.IntRange(0), default=10, help="How many. Default: 10.")
@click.option("--length", type=click.IntRange(1), help="Default: as the training strings vary.")
@click.option("--seed", type=int, help="The same seed gives the same strings.")
def generate(model: StringModel, count: int, length: int | None, seed: int | None) -> None:
    """Draw strings from the model, one a line."""
    random = Random(seed)
    for _ in range(count):
        string = model.generate(random, length)
        print(inert(string) if sys.stdout.isatty() else string)


@command.command()
@with_model
@click.option("--format", "language", type=click.Choice(["dot", "mermaid"]), default="dot")
@click.option("--min-probability", type=Number(0, 1), default=0, help="Leave out rarer arrows.")
def diagram(model: StringModel, language: str, min_probability: float) -> None:
    """Draw the model's table, for Graphviz or Mermaid."""
    drawing = Diagram.of(model, min_probability)
    print(drawing.dot() if language == "dot" else drawing.mermaid())
