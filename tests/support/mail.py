"""Made-up mail. The same number always gives the same message."""

import random

WORK = (
    "agenda minutes review patch release meeting budget draft thursday schedule notes server "
    "backup garden dinner train ticket report question thanks attached tomorrow project build "
    "kitchen library holiday chapter summary printer"
)
SALES = (
    "winner prize claim casino bonus cheap pills offer limited million lottery discount urgent "
    "guaranteed income miracle exclusive unsubscribe jackpot crypto profit loan approved cash "
    "bargain luxury replica instant fortune deal"
)
COMMON = "the a of and to in for you your we with on is this it now please here"


def message(subject, body, sender="bo@example.net", to="ana@example.org", number=0, fields=""):
    """A message with CRLF line ends. `fields` holds more header lines, each ending in LF."""
    text = (
        f"{fields}From: {sender}\nTo: {to}\nSubject: {subject}\n"
        f"Date: Fri, 01 Jan 2027 10:00:00 +0000\nMessage-ID: <{number}.{sender}>\n\n{body}\n"
    )
    return text.replace("\n", "\r\n").encode()


def about(vocabulary, number, domain, **options):
    """A message drawn from these words."""
    draw = random.Random(f"{vocabulary}{number}")
    words = vocabulary.split() + COMMON.split()
    body = "\n".join(" ".join(draw.choices(words, k=10)) for _ in range(6))
    options.setdefault("sender", f"{draw.choice(vocabulary.split())}@{domain}")
    return message(" ".join(draw.sample(vocabulary.split(), 3)), body, number=number, **options)


def ham(number, **options):
    return about(WORK, number, "example.net", **options)


def spam(number, **options):
    return about(SALES, number, "offers.example", **options)


def write_all(folder, messages):
    """Write each message to a file of its own, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(messages):
        (folder / f"{number:05}.eml").write_bytes(data)
    return folder
