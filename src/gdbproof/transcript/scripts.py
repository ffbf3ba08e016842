"""GDB scripts: their commands, and turning their output into a session that shows those commands."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gdbproof.transcript import commands, pasted
from gdbproof.transcript.chatter import NOTICE, RUNTIME_LEAK
from gdbproof.transcript.normalisers import without_pasting
from gdbproof.transcript.shapes import PROMPT

_OPENS_COMMANDS = re.compile(r"(?:if|while|define|comm(?:a|an|and|ands)?|actions|while-stepping)(?![\w-])")
_OPENS_TEXT = re.compile(r"(?:python|py|guile|gu|doc(?:ument)? .+|compile(?: code)?(?: -r\w*)?)$")
_RUNS_A_SHELL = re.compile(r"(?:shell|pipe|make)\b|[!|]")


@dataclass(frozen=True)
class ScriptStep:
    """A command at the top level of a script."""

    command: str
    line: int
    """Where it starts, from 0."""
    block: tuple[str, ...] = ()
    """The lines that belong to it, its `end` included."""

    @property
    def text(self) -> str:
        return "\n".join([self.command, *self.block, ""])


@dataclass(frozen=True)
class Recording:
    """A session that gdbproof ran itself."""

    text: str
    program_lines: frozenset[str] = frozenset()
    """The lines that the program wrote, and not GDB."""


def steps_of(script: str) -> list[ScriptStep]:
    found: list[tuple[str, int, list[str]]] = []
    blocks: list[str] = []
    number = 0
    for whole in re.findall(r"(?>(?:.*\\\r?\n)*).*\n?", script.removeprefix("\ufeff")):
        line = re.sub(r"\\\r?\n", "", whole).rstrip()
        command = line.strip()
        if blocks:
            found[-1][2].append(line)
        elif command and not command.startswith("#"):
            found.append((command, number, []))
        if command == "end":
            del blocks[-1:]
        elif not (blocks and _OPENS_TEXT.match(blocks[-1])) and _opens_block(command):
            blocks.append(command)
        number += whole.count("\n")
    return [ScriptStep(command, line, tuple(block)) for command, line, block in found]


def _opens_block(command: str) -> bool:
    return bool(_OPENS_COMMANDS.match(command) or _OPENS_TEXT.match(command))


def script_of(session: str) -> str:
    """What was typed in a pasted session."""
    text = commands.find_commands(without_pasting(session))
    typed = re.finditer(rf"^{re.escape(PROMPT)}(.+)\n(?:{commands.TYPED_BLOCK})?", text, re.MULTILINE)
    return "".join(
        f"{found[1]}\n" + re.sub(r"(?m)^ *>", "", found["block"] or "")
        for found in typed
        if found.end() < len(text) or commands.is_known(found[1])
    )


# GDB's own `set trace-commands` would show the commands too, but it writes into pipes and captured output.
# So a marker is echoed before each step, and one after the last.
_MARKER = re.compile(r"(?:\+echo \\032gdbproof \d+\\n\n)?\x1agdbproof (\d+)\n")


def marker(number: int) -> str:
    return f"echo \\032gdbproof {number}\\n"


def with_markers(script: str) -> str:
    steps = steps_of(script)
    lines = script.split("\n")
    for number, step in enumerate(steps):
        lines[step.line] = f"{marker(number)}\n{lines[step.line]}"
    return "\n".join([*lines, "", marker(len(steps)), ""])


def recording_of(output: str, gdb_log: str, steps: Sequence[ScriptStep], name: str = "") -> Recording:
    """The session, from the output of marked steps and from GDB's log, which has only what GDB wrote.

    `name` is the script that `with_markers` was given.
    """
    session: list[str] = []
    program_lines: set[str] = set()
    logged = dict(split_at_markers(gdb_log))
    unfinished = ""
    shown = 0
    for number, piece in split_at_markers(output):
        session += (f"{PROMPT}{step.command}\n" for step in steps[shown : number + 1])
        shown = number + 1
        if 0 <= number < len(steps):
            command = steps[number].command
            if number in logged and not _RUNS_A_SHELL.match(command):
                program_lines.update(_not_logged(piece, logged[number]))
            piece = _unmarked_errors(piece.removeprefix(f"+{command}\n"), name, shown)
        # Output with no line end goes on after the next command, as it does in a plain run of the script.
        gap = "\n" if unfinished and number == len(steps) else ""
        finished, line_end, unfinished = (unfinished + gap + piece).rpartition("\n")
        session.append(finished + line_end)
    # The runtime writes this in the program's process, but it is none of the program's output.
    own_lines = frozenset(line for line in program_lines if not re.fullmatch(RUNTIME_LEAK, line))
    return Recording("".join(session) + unfinished, own_lines)


def split_at_markers(output: str) -> Iterator[tuple[int, str]]:
    """The output after each marker, with its number. What comes before the first is -1."""
    first, *rest = _MARKER.split(output)
    yield -1, first
    yield from zip(map(int, rest[::2]), rest[1::2], strict=True)


def _unmarked_errors(output: str, name: str, markers: int) -> str:
    """Gives an error the line number that it has in the user's script."""
    line_number = rf"(?<={re.escape(name)}:)\d+(?=: Error in sourced command file)"
    return re.sub(line_number, lambda number: str(int(number[0]) - markers), output) if name else output


def _not_logged(output: str, log: str) -> list[str]:
    """The whole lines of the output that GDB did not write. None, if the two are too mixed up to tell."""
    logged = set(log.splitlines(keepends=True))
    output, log = (re.sub(NOTICE, lambda n: "" if n[0] in logged else n[0], text) for text in (output, log))
    lines, own = (
        [line.rstrip() for line in pasted.line_ends(pasted.terminal_codes(text)).split("\n") if line.strip()]
        for text in (output, log)
    )
    gdbs = Counter(own)
    # Lines of GDB's that follow unfinished output of the program's.
    joined = deque((gdbs - Counter(lines)).elements())
    found = []
    for line in lines:
        if gdbs[line]:
            continue
        if joined and line.endswith(joined[0]):
            joined.popleft()
        else:
            found.append(line)
    return [] if any(not line.startswith(PROMPT.strip()) for line in joined) else found
