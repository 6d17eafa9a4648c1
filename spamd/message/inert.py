"""Keeps text from mail as text in a terminal, a log or a page."""


def inert(text: str) -> str:
    """Spell out every character that does not print: controls, escapes, direction overrides."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
