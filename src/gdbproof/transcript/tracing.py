"""Making the output of a script, run with `set trace-commands on`, read like a session at the prompt."""

import re
from collections import deque

from gdbproof.transcript.shapes import PROMPT

_OPENS_COMMANDS = re.compile(r"(?:if|while|define|commands)\b")
_OPENS_TEXT = re.compile(r"(?:python|py|guile|document \S+)$")
_NESTED_ECHO = re.compile(r"(\++)(\S+)")


def as_session(output: str, script: str) -> str:
    """Only the script's own commands become prompts, in its order: a program may print `+1` too."""
    pending, nested = _commands(script)
    nested_words = {command.split()[0] for command in nested}
    session: list[str] = []
    current = unfinished = ""
    for line in output.split("\n"):
        echo = line.rstrip()
        if pending and echo.endswith(f"+{pending[0]}") and not echo.endswith(f"++{pending[0]}"):
            current = pending.popleft()
            session.append(PROMPT + current)
            # Output with no line end goes on after the command, as it does with no tracing.
            unfinished += echo.removesuffix(f"+{current}")
            # GDB does not echo the command that follows a block of Python.
            while pending and _OPENS_TEXT.match(current):
                current = pending.popleft()
                session.append(PROMPT + current)
        elif echo == f"{PROMPT}+quit":  # at the end of the input
            session.append(f"{PROMPT}quit")
        elif not _is_nested_echo(echo, current, nested, nested_words):
            session.append(unfinished + line)
            unfinished = ""
    return "\n".join([*session, unfinished] if unfinished else session)


def _is_nested_echo(line: str, current: str, nested: set[str], nested_words: set[str]) -> bool:
    """A command run by a breakpoint, a block or `thread apply`, which a prompt never shows."""
    if not (echo := _NESTED_ECHO.match(line)):
        return False
    command = line.lstrip("+")
    applied = command[:1].isalpha() and current.endswith(f" {command}") and " apply " in current
    return applied or command in nested or (len(echo[1]) > 1 and echo[2] in nested_words)


def _commands(script: str) -> tuple[deque[str], set[str]]:
    """The script's commands at the top level, and those inside its blocks."""
    top: deque[str] = deque()
    nested = set()
    blocks: list[str] = []
    for line in re.sub(r"\\\r?\n", "", script.removeprefix("\ufeff")).split("\n"):
        command = line.strip()
        if command == "end":
            del blocks[-1:]
        elif command and not command.startswith("#") and not (blocks and _OPENS_TEXT.match(blocks[-1])):
            if blocks:
                nested.add(command)
            else:
                top.append(command)
            if _OPENS_COMMANDS.match(command) or _OPENS_TEXT.match(command):
                blocks.append(command)
    return top, nested
