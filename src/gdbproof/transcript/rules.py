"""The few ways in which a normaliser can change a transcript. Each takes and returns whole lines."""

import re
from collections.abc import Callable

from gdbproof.transcript.shapes import QUOTED

Rule = Callable[[str], str]


def replace(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Rule:
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda text: compiled.sub(replacement, text)


def drop(*patterns: str) -> Rule:
    """Remove the lines that one of the patterns matches in full."""
    return replace(rf"^(?:{'|'.join(patterns)})\n", "")


def on_lines(start: str, *rules: Rule) -> Rule:
    """Apply rules to the lines that start in this way."""
    rule = in_turn(*rules)
    return replace(rf"^(?={start}).+", lambda line: rule(line[0]))


def outside_strings(pattern: str, replacement: Callable[[re.Match[str]], str]) -> Rule:
    return replace(rf"(?P<string>{QUOTED})|{pattern}", lambda found: found["string"] or replacement(found))


def end_last_line(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


def in_turn(*rules: Rule) -> Rule:
    def apply(text: str) -> str:
        for rule in rules:
            text = rule(text)
        return text

    return apply
