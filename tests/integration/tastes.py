"""A site where users disagree: Ana has had enough of the chess club, and Cy has not."""

from tests.support import mail
from tests.support.programs import spamd, write_config

ANA, CY = "ana@example.org", "cy@example.org"
CHESS = (
    "chess club tournament opening gambit bishop knight rook endgame pairing rating blitz "
    "board fixture league analysis puzzle trophy"
)


def club(number):
    return mail.about(CHESS, number, "", sender="news@chess.example", to="members@chess.example")


def teach(folder):
    """Learn through the command line, and return the state folder."""
    config = write_config(folder)
    mixed = [mail.ham(number) for number in range(40)] + [club(number) for number in range(10)]
    for name, options, messages in (
        ("ham", ["--ham"], mixed),
        ("spam", ["--spam"], map(mail.spam, range(40))),
        ("ana", ["--spam", "--user", ANA], map(club, range(10, 14))),
    ):
        spamd("learn", *options, mail.write_all(folder / name, messages), config=config)
    return folder / "state"
