"""Programs print anything, and a terminal, XML and HTML each take offence at some of it."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, as \\x1b is. Tabs and line ends stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} ..."
