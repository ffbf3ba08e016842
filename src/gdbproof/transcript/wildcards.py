"""The marks with which a golden leaves part of a line open."""

import re

WORD = "{{*}}"
WORDS = "{{**}}"

# What GDB prints where it could not get a value, a name or an instruction.
_ERROR_VALUES = re.compile(
    r"<(?:error|unavailable|(?:value )?optimized out|not saved|not allocated|not associated|invalid|unknown"
    r"|incomplete type|synthetic pointer|illegal instruction|unreadable|internal error|Error)\b(?![+(])"
    r"|\?\? \(|\(bad\)|Cannot access memory|(?<=[ (,:/])\?(?=[,:)\]]| \()|(?<=/)\?"
)


def has_wildcard(text: str) -> bool:
    return WORD in text or WORDS in text


def is_only_wildcards(text: str) -> bool:
    return has_wildcard(text) and not text.replace(WORDS, "").replace(WORD, "").strip()


def hides_an_error(pattern: str, text: str) -> bool:
    """Whether the text has one of GDB's error values that the pattern does not spell out."""
    return len(_ERROR_VALUES.findall(text)) > len(_ERROR_VALUES.findall(pattern))


def fits(pattern: str, text: str) -> bool:
    """{{*}} stands for one or more characters of one word, and {{**}} for one or more of any kind."""
    first, *others = (" ".join(pattern.split()) + "\n").split(WORDS)
    # Taking the first place where each piece fits loses no match, and spares all backtracking.
    expression = _within_words(first) + "".join(f"(?>.+?{_within_words(piece)})" for piece in others)
    return bool(re.fullmatch(expression, " ".join(text.split()) + "\n"))


def _within_words(pattern: str) -> str:
    first, *others = map(re.escape, pattern.split(WORD))
    return first + "".join(rf"(?>\S+?{piece})" for piece in others)
