"""Redraws explain.svg, the README's picture, from what `spamd explain` prints for made-up mail."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

COLUMNS = 80
USER = "ana@example.org"
SENTENCES = {
    "spam": [
        "Claim your prize today.",
        "You are our lucky winner!",
        "Verify your account or it will be suspended.",
        "This exclusive offer expires at midnight.",
        "Click the link to claim a free bonus.",
        "Urgent: your payment was declined.",
        "Earn a guaranteed income from home.",
        "Please see the offer for our customers.",
        "Your parcel is held until the fee is paid.",
        "Thanks for being a loyal customer.",
    ],
    "ham": [
        "The agenda for Thursday is attached.",
        "Could you review the draft today?",
        "Thanks, the meeting is in the small room.",
        "Your patch is in the next release.",
        "The invoice for March is paid.",
        "Please see my notes on the budget.",
        "Shall we have lunch on Thursday?",
        "The backup ran at midnight, as planned.",
        "Here is the link to our schedule.",
        "I will be at home until the parcel comes.",
    ],
}
SENDERS = {
    "spam": ["promo@deals.example", "alert@prizes.example", "info@mail.example"],
    "ham": ["bo@example.net", "cy@example.org", "info@mail.example"],
}
SUSPECT = """\
From: Rewards Desk <desk@rewards.example>
Subject: A voucher for Thursday

Congratulations, lucky winner! Click to claim the voucher. Invoice attached.
"""
JUNKED_BY_USER = """\
From: Rewards Desk <desk@rewards.example>
Subject: Meeting on Thursday

Congratulations! Thanks for the review, the voucher is attached.
"""

ANSI = [(0, 0, 0), (255, 133, 102), (0, 0, 0), (229, 196, 84), *[(109, 189, 255)] * 4]
THEME = TerminalTheme((24, 28, 35), (228, 232, 238), ANSI)
# Rich's own frame fetches a font.
FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def made_up(label: str, number: int) -> str:
    draw = Random(f"{label}{number}")
    subject, *body = draw.sample(SENTENCES[label], 4)
    return f"From: {draw.choice(SENDERS[label])}\nSubject: {subject}\n\n{' '.join(body)}\n"


def explanation(folder: Path, arguments: list[str]) -> str:
    terminal = {"TERM": "xterm", "COLUMNS": str(COLUMNS), "FORCE_COLOR": "1", "NO_COLOR": ""}
    environment = os.environ | terminal | {"SPAMD_CONFIG": "spamd.yaml"}

    def spamd(*words: str, mail: str = "") -> str:
        command = [sys.executable, "-m", "spamd", *words]
        return subprocess.check_output(command, input=mail, text=True, cwd=folder, env=environment)

    (folder / "spamd.yaml").write_text(f"state_dir: {folder / 'state'}\n")
    (folder / "mail.eml").write_text(SUSPECT)
    for label, count in (("ham", 60), ("spam", 40)):
        (folder / label).mkdir()
        for number in range(count):
            (folder / label / f"{number}.eml").write_text(made_up(label, number))
        spamd("learn", f"--{label}", label)
    spamd("learn", "--spam", "--user", USER, "-", mail=JUNKED_BY_USER)
    return spamd(*arguments)


def main() -> None:
    arguments = ["explain", "--user", USER, "--count", "4", "mail.eml"]
    with tempfile.TemporaryDirectory() as folder:
        output = explanation(Path(folder), arguments)
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(
        Text(f"$ spamd {' '.join(arguments)}", "dim"), Text.from_ansi(output.rstrip()), sep="\n"
    )
    picture = console.export_svg(title="", theme=THEME, code_format=FRAME, unique_id="t")
    Path(__file__).with_name("explain.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
