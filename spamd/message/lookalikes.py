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
NATIVE_LETTER = re.compile("[\u0370-\u058f]")
ASCII_LETTER = re.compile("[A-Za-z]")
WORD = re.compile(r"[^\W\d_]+")
# What is left of these once accents have joined their letters only decorates, as in struck text.
MARKS_ON_LATIN = re.compile("(?<=[ -\u024f])[\u0300-\u036f]+")


def undisguised(data: bytes) -> bytes:
    text = MARKS_ON_LATIN.sub("", unicodedata.normalize("NFC", data.decode()))
    folded = text.translate(LATIN)
    if not NATIVE_LETTER.search(folded):
        return folded.encode() if ASCII_LETTER.search(text) else text.encode()
    mostly_latin = len(ASCII_LETTER.findall(text)) > 4 * len(NATIVE_LETTER.findall(folded))
    return "\n".join(_line(line, mostly_latin) for line in text.split("\n")).encode()


def _line(line: str, mostly_latin: bool) -> str:
    folded = line.translate(LATIN)
    if mostly_latin and not NATIVE_LETTER.search(folded):
        return folded
    return WORD.sub(_word, line) if ASCII_LETTER.search(line) else line


def _word(match: re.Match[str]) -> str:
    word = match[0]
    folded = word.translate(LATIN)
    return folded if ASCII_LETTER.search(word) and not NATIVE_LETTER.search(folded) else word
