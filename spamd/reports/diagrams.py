"""Draws a string model: a node for each context, and an arrow for each symbol seen after it."""

from typing import NamedTuple, Self

from spamd.message.inert import inert
from spamd.models.contexts import POSITION_CAP
from spamd.models.strings import StringModel


class Diagram(NamedTuple):
    nodes: list[str]  # their labels
    arrows: list[tuple[int, int, str]]  # from, to, label

    @classmethod
    def of(cls, model: StringModel, min_probability: float = 0) -> Self:
        steps = sorted(model.steps(), key=lambda step: (len(step.start), step.start))
        labels = {steps[0].source: "start"}
        for step in steps:
            labels.setdefault(step.target, _context_after(model, step.start))
        steps = [step for step in steps if step.probability >= min_probability]
        rows = dict.fromkeys(row for step in steps for row in (step.source, step.target))
        numbers = {row: number for number, row in enumerate(rows)}
        return cls(
            [inert(labels[row]) for row in rows],
            [
                (numbers[source], numbers[target], f"{inert(start[-1])}: {probability:.3g}")
                for source, target, start, probability in steps
            ],
        )

    def dot(self) -> str:
        def quoted(text: str) -> str:
            return '"' + text.replace("\\", r"\\").replace('"', r"\"").replace("&", "&amp;") + '"'

        lines = [
            "rankdir=LR;",
            *(f"n{number} [label={quoted(label)}];" for number, label in enumerate(self.nodes)),
            *(f"n{a} -> n{b} [label={quoted(label)}];" for a, b, label in self.arrows),
        ]
        return "\n  ".join(["digraph model {", *lines]) + "\n}"

    def mermaid(self) -> str:
        def quoted(text: str) -> str:
            # Labels are read as Markdown and as HTML, so only letters and digits are safe.
            return (
                '"' + "".join(c if c.isalnum() or c in " :." else f"#{ord(c)};" for c in text) + '"'
            )

        lines = [
            *(f"n{number}([{quoted(label)}])" for number, label in enumerate(self.nodes)),
            *(f"n{a} -->|{quoted(label)}| n{b}" for a, b, label in self.arrows),
        ]
        return "\n  ".join(["flowchart LR", *lines])


def _context_after(model: StringModel, start: str) -> str:
    position = f"{POSITION_CAP}+" if len(start) >= POSITION_CAP else len(start)
    names = {"M2": f"after {position}", "M3": f"{start[-1]} at {position}"}
    return names.get(model.kind, start[-model.order :])
