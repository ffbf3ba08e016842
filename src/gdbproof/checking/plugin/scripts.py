"""The GDB scripts in checks/host/ and checks/gpu/, whose comments say what each command must print.

A script is one GDB session and holds several checks, since starting the HIP runtime is slow.
docs/checks.md describes the format.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gdbproof.results import Level
from gdbproof.support.files import DATA
from gdbproof.transcript.shapes import CODE_OBJECT, LANE, WAVE

_LEVELS: tuple[Level, ...] = ("host", "gpu")
_PROMPT = "(gdb) "
_END_OF_CHECK = "# end of check"
_GAP = "..."
_PLACEHOLDERS = {
    "<wave>": f"(?:{WAVE}|{LANE})",
    "<code-object>": CODE_OBJECT,
    "<hex>": "0x[0-9a-f]+",
    "<end>": "(?m:$)",
}
_COMMAND_FAILED = "Error in sourced command file"
# GDB only warns when these calls to amd-dbgapi fail.
_ALWAYS_WRONG = re.compile(
    r"warning: (Couldn't (read|write) register|Failed to (acknowledge|close solib|get|insert existing)"
    r"|Could not remove hardware watchpoint|amd-dbgapi: could not detach)"
    r"|Invalid or non-`poll'able fd"
)


def find_pattern(pattern: str, text: str, *, at_start: bool = False) -> bool:
    """Whether the text has the pattern, in which `...` is any text and `<hex>` is a placeholder."""
    # Piece by piece, as one regular expression with several gaps takes polynomial time on a long line.
    position = 0
    for number, piece in enumerate(pattern.split(_GAP)):
        parts = re.split(f"({'|'.join(_PLACEHOLDERS)})", piece)
        regex = re.compile("".join(_PLACEHOLDERS.get(part) or re.escape(part) for part in parts))
        if not (found := regex.match(text) if at_start and not number else regex.search(text, position)):
            return False
        position = found.end()
    return True


@dataclass(frozen=True)
class Step:
    command: str
    expect: list[str] = field(default_factory=list)
    """Each must be in a line of the output."""
    never: list[str] = field(default_factory=list)
    error: list[str] = field(default_factory=list)
    """The command must fail, with this message."""

    def problem(self, output: list[str]) -> str | None:
        def printed(pattern: str) -> bool:
            return any(find_pattern(pattern, line) for line in output)

        if printed(_COMMAND_FAILED) and not self.error:
            return f"`{self.command}` failed: {output[-1]}"
        if missing := next((each for each in (*self.expect, *self.error) if not printed(each)), None):
            return f'`{self.command}` did not print "{missing}"'
        unwanted = (*filter(printed, self.never), *filter(_ALWAYS_WRONG.search, output))
        return f'`{self.command}` printed "{unwanted[0]}"' if unwanted else None


@dataclass(frozen=True, eq=False)
class Script:
    path: Path
    level: Level
    build: list[str] = field(default_factory=list)
    """Compiler commands. The first makes the program to debug."""
    needs: list[str] = field(default_factory=list)
    """Programs and files that the testbed must have."""
    only: list[str] = field(default_factory=list)
    """What the GPUs must offer for its checks to exist."""
    confirmed: list[str] = field(default_factory=list)
    """The hardware that it has passed on."""
    checks: dict[str, list[Step]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, level: Level) -> "Script":
        script = cls(path, level)
        steps: list[Step] = []
        for line in path.read_text(encoding="utf-8").splitlines():
            if found := re.match(r"# check ([\w-]+): ", line):
                steps = script.checks[found[1]] = []
            elif found := re.fullmatch(r"# (build|needs|only|confirmed): (.+)", line):
                getattr(script, found[1]).append(found[2])
            elif found := re.fullmatch(r"# (expect|never|error): (.+)", line):
                getattr(steps[-1], found[1]).append(found[2])
            elif re.match(r"# [a-z]+:", line):
                raise ValueError(f"{path} has an unknown mark: {line}")
            elif line and not line.startswith("#"):
                steps.append(Step(line))
        return script

    @property
    def compiler_commands(self) -> list[list[str]]:
        return [shlex.split(command) for command in self.build]

    def parts(self) -> Iterator[str]:
        """The commands, as files for GDB to source in turn. An error ends only the file that it is in."""
        for steps in self.checks.values():
            text = ""
            for step in steps:
                shown = step.command.replace("\\", "\\\\")
                text += f"echo {_PROMPT}{shown}\\n\n{step.command}\n"
                if step.error:
                    yield text
                    text = ""
            yield text
            yield f"echo {_END_OF_CHECK}\\n\n"


@dataclass(frozen=True)
class ScriptCheck:
    script: Script
    name: str

    def __str__(self) -> str:
        return self.name

    def session_until_end(self, session: str) -> str | None:
        """The session up to the end of this check. None if it stops sooner, or this check is the last."""
        count = list(self.script.checks).index(self.name) + 1
        sections = session.split(f"\n{_END_OF_CHECK}\n")
        if count == len(self.script.checks) or count >= len(sections):
            return None
        return "".join(f"{section}\n{_END_OF_CHECK}\n" for section in sections[:count])

    def problem(self, session: str) -> str | None:
        """The first thing that is wrong in this check's part of the session, then that command's output."""
        sections = session.split(f"\n{_END_OF_CHECK}\n")
        number = list(self.script.checks).index(self.name)
        section = sections[number] if number < len(sections) else ""
        _, *outputs = f"\n{section}".split(f"\n{_PROMPT}")
        steps = self.script.checks[self.name]
        for step, text in zip(steps, outputs, strict=False):
            output = [line for line in text.splitlines()[1:] if line]
            if problem := step.problem(output):
                return "\n".join([problem, *output])
        return f"GDB ended before `{steps[len(outputs)].command}`" if len(outputs) < len(steps) else None


def last_part(session: str) -> str:
    """The part of the last check that a session reached. A session with no script is one part."""
    before, _, after = session.rpartition(f"\n{_END_OF_CHECK}\n")
    return after or before.rpartition(f"\n{_END_OF_CHECK}\n")[2]


def all_scripts() -> list[Script]:
    folder = DATA / "checks"
    return [Script.read(path, level) for level in _LEVELS for path in sorted((folder / level).glob("*.gdb"))]
