"""Undoes the respelling of Latin words with letters of other scripts that look the same."""

import re
import unicodedata

LATIN = str.maketrans(
    "аеорсухіјѕһԁԛԝӏкѵүАВЕКМНОРСТХУІЈЅԚԜҮӀ"  # Cyrillic
    "οαειϳκνρυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"  # Greek
    "օսոհɑɡɩ",  # Armenian, and phonetic letters
    "aeopcyxijshdqwlkvyABEKMHOPCTXYIJSQWYI"  # in the same order
    "oaeijkvpuxABEZHIKMNOPTYX"
    "ounhagi",
)
LOOK_ALIKES = "".join(map(chr, LATIN))
NATIVE_LETTER = re.compile(f"[\u0370-\u058f](?<![{LOOK_ALIKES}])")
ASCII_LETTER = re.compile("[A-Za-z]")
MIXED = re.compile(f"[A-Za-z](?:[{LOOK_ALIKES}]|(?<=[{LOOK_ALIKES}].))")
WORD = re.compile(r"[^\W\d_]+")
# What is left of these once accents have joined their letters only decorates, as in struck text.
MARKS_ON_LATIN = re.compile("[\u0300-\u036f](?<=[ -\u024f].)[\u0300-\u036f]*")


def undisguised(data: bytes) -> bytes:
    """Fold the whole text if it is Latin, or else each line that is, or else each word that is."""
    text = MARKS_ON_LATIN.sub("", unicodedata.normalize("NFC", data.decode()))
    if _is_latin(text):
        return text.translate(LATIN).encode()
    return "\n".join(map(_line, text.split("\n"))).encode()


def _is_latin(text: str) -> bool:
    return not NATIVE_LETTER.search(text) and bool(ASCII_LETTER.search(text))


def _line(line: str) -> str:
    if _is_latin(line):
        return line.translate(LATIN)
    return WORD.sub(_word, line) if MIXED.search(line) else line


def _word(word: re.Match[str]) -> str:
    return word[0].translate(LATIN) if _is_latin(word[0]) else word[0]
