"""Real mail through the running proxy, scored by a daemon that learned from earlier real mail."""

import re

import numpy as np

from spamd.reports.metrics import ranking_error_percent
from tests.support.corpora import labelled
from tests.support.daemon import Daemon
from tests.support.next_hop import NextHop
from tests.support.programs import free_port
from tests.support.sender import Sender, unstamped

LEARNED = 3000


def as_sent(path):
    """The file as a mail server would send it. It keeps its bare CRs, NULs and long lines."""
    message = re.sub(rb"\AFrom .*\n", b"", path.read_bytes())
    return re.sub(rb"\r?\n", b"\r\n", message.removesuffix(b"\n") + b"\n")


def as_expected(message):
    """With the one repair that this corpus could need: of a bare CR beside a lone dot."""
    return re.sub(rb"\r(?=\.[\r\n])|(?<=[\r\n]\.)\r(?!\n)", b" ", message)


def test_each_message_arrives_once_unchanged_and_well_ranked(corpus, tmp_path, record_property):
    entries = labelled(corpus("spamassassin"))
    earlier, later = entries[:LEARNED], entries[LEARNED:]
    messages = [as_sent(path) for _, path in later]
    address = f"127.0.0.1:{free_port()}"

    with NextHop() as hop, Daemon(tmp_path, smtp={"listen": address, "relay": hop.address}) as run:
        for label in ("ham", "spam"):
            run.run("learn", f"--{label}", *(path for kind, path in earlier if kind == label))
        with Sender(address) as sender:
            sender.hello()
            for message in messages:
                sender.send(message)

    probabilities, verdicts, arrived = zip(*(unstamped(m.data) for m in hop.messages), strict=True)
    assert len(arrived) == len(messages) == 3046
    assert [n for n, message in enumerate(messages) if arrived[n] != as_expected(message)] == []
    assert "unscored" not in verdicts

    is_spam = np.array([label == "spam" for label, _ in later])
    error = ranking_error_percent(is_spam, np.array(probabilities))
    print(f"(1-ROCA)% from X-Spam-Probability: {error:.4f}")
    record_property("ranking_error_percent", error)
    assert error < 2
