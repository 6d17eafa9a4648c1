"""Mail that a filter must pass on exactly, and forgeries that it must not."""

from tests.support import mail

PLAIN = mail.message("Lunch", "Noon?")
ODD = {
    "t1 8-bit, folds, NULs, dots": (
        b"Subject:\r\n\t gr\xfc\xdfe \r\n  \xff\r\nX-Tight:a\r\nX-Wide:    b\r\nX-Empty:\r\n\r\n"
        b".dot\r\n.\r\nnul \0 here\r\n\r\n\r\n"
    ),
    "t3 line of 999 B": PLAIN + b"a" * 999 + b"\r\n",
    "t3 field of 70 kB": b"X-Long: " + b"a" * 70_000 + b"\r\n" + PLAIN,
    "t3 line of 5 MB": PLAIN + b"a" * 5_000_000 + b"\r\n",
    "t3 no body": b"Subject: nothing\r\n\r\n",
    "t3 no header": b"\r\nonly a body\r\n",
}
UNFORGED = PLAIN + b"X-Spam-Verdict: ham\r\n"
FORGED = b"X-Spam-Verdict: ham\r\n" + UNFORGED.replace(
    b"Subject:",
    b"x-spam-verdict: ham\r\nX-SPAM-PROBABILITY:\r\n 0.0001\r\nX-Spam-Verdict : ham\r\n"
    b"X-Spam-Probability: 0\r\nSubject:",
)
