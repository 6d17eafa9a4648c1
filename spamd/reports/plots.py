"""An evaluation's plots, as SVG to set into a page, whose style sheet gives them their colours."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from spamd.models.bayes import logit
from spamd.reports import metrics
from spamd.reports.metrics import Floats, Truth

# matplotlib wants real colours. Each of these is swapped for the page's variable of that name.
COLOURS = {"ink": "#000001", "line": "#000002", "ham": "#000003", "spam": "#000004"}
INK, LINE, HAM, SPAM = COLOURS.values()
HISTOGRAM_REACH = 12  # log odds; scores beyond it share the outermost bars


def _svg(draw: Callable[[Axes], None], x_label: str, y_label: str) -> str:
    style: dict[Any, object] = {
        "svg.fonttype": "none",
        "svg.hashsalt": x_label,
        "font.sans-serif": ["DejaVu Sans"],
        "axes.edgecolor": LINE,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": LINE,
        "hatch.color": SPAM,
        "legend.frameon": False,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    }
    output = io.StringIO()
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(4.8, 3.6), layout="constrained")
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        draw(axes)
        figure.legend(loc="outside upper center", ncols=2)
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(output, format="svg", transparent=True, metadata=no_metadata)
    # Inside a page, namespaces are implied and the ids of groups would clash between plots.
    svg = re.sub(r' xmlns[:\w]*="[^"]*"|(?<=<g) id="[^"]*"', "", output.getvalue())
    for name, colour in COLOURS.items():
        svg = svg.replace(colour, f"var(--{name})")
    return svg[svg.index("<svg") :]


def roc(is_spam: Truth, scores: Sequence[tuple[str, Floats]]) -> str:
    """One curve for each of one or two named filters."""

    def draw(axes: Axes) -> None:
        for (name, values), colour, dashes in zip(scores, (HAM, SPAM), ("-", "--"), strict=False):
            lost, missed = metrics.roc_curve(is_spam, values)
            axes.plot(100 * lost, 100 * missed, dashes, color=colour, label=name, linewidth=2)
        # All that matters happens near zero, which a plain log scale could not show.
        axes.set_xscale("symlog", linthresh=0.1, linscale=0.6)
        axes.set_yscale("symlog", linthresh=0.1, linscale=0.6)
        axes.set(xlim=(-0.005, 100), ylim=(-0.005, 110))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:g}%"))

    return _svg(draw, "Ham lost", "Spam missed")


def calibration(is_spam: Truth, log_odds: Floats) -> str:
    def draw(axes: Axes) -> None:
        bins = metrics.calibration(is_spam, log_odds)
        areas = 14 + 30 * np.log10(bins.messages) ** 2
        axes.plot([0, 1], [0, 1], ":", color=INK, label="Perfect")
        axes.scatter(bins.claimed, bins.observed, areas, HAM, label="spamd", clip_on=False)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))

    return _svg(draw, "Chance of spam that was given", "Share that was spam")


def learning_curve(is_spam: Truth, log_odds: Floats) -> str:
    def draw(axes: Axes) -> None:
        wrong = metrics.mistakes(is_spam, log_odds)
        for members, name, colour, dashes in (
            (~is_spam, "Ham taken for spam", HAM, "-"),
            (is_spam, "Spam taken for ham", SPAM, "--"),
        ):
            totals = np.append(0, np.cumsum(wrong & members))
            axes.plot(totals, dashes, color=colour, label=name, linewidth=2)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True))
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))

    return _svg(draw, "Messages seen", "Mistakes so far")


def histogram(is_spam: Truth, log_odds: Floats, threshold: float) -> str:
    def draw(axes: Axes) -> None:
        edges = np.linspace(-HISTOGRAM_REACH, HISTOGRAM_REACH, 49).tolist()
        scores = np.clip(log_odds, edges[0], edges[-1])
        axes.hist(scores[~is_spam], edges, color=HAM, alpha=0.6, label="Ham")
        axes.hist(scores[is_spam], edges, histtype="step", color=SPAM, hatch="////", label="Spam")
        axes.axvline(logit(threshold), color=INK, linestyle=":")
        axes.set_yscale("log")
        axes.set_ylim(0.7, max(10, len(scores)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_minor_locator(NullLocator())
        marks = (0.0001, 0.01, 0.5, 0.99, 0.9999)
        axes.set_xticks([logit(mark) for mark in marks], [f"{100 * mark:g}%" for mark in marks])

    return _svg(draw, "Chance of spam", "Messages")
