"""Takes a delivered message apart: what the servers put on top, and what the sender wrote."""

import re
from typing import NamedTuple

_ADDED = re.compile(
    rb"(?:(?:Received|Return-Path|Delivered-To|X-Spam-Probability|X-Spam-Verdict):"
    rb".*\n(?:[ \t].*\n)*)*"
)


class Delivered(NamedTuple):
    verdicts: list[str]
    probabilities: list[float]
    original: bytes


def taken_apart(data):
    added = _ADDED.match(data)[0]
    verdicts = re.findall(r"(?m)^X-Spam-Verdict: (\w+)\r?$", added.decode())
    probabilities = re.findall(r"(?m)^X-Spam-Probability: ([\d.]+)\r?$", added.decode())
    return Delivered(verdicts, [float(text) for text in probabilities], data[len(added) :])
