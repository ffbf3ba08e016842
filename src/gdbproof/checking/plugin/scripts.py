"""The GDB scripts in checks/host/ and checks/gpu/, whose comments say what each command must print.

A script is one GDB session and holds several checks, since starting the HIP runtime is slow.
docs/contributing.md describes the format.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from gdbproof.checking.plugin.workdir import OutputRule, Replay
from gdbproof.results import Level
from gdbproof.support.files import DATA
from gdbproof.transcript.scripts import ScriptStep, marker, steps_of
from gdbproof.transcript.shapes import CODE_OBJECT, LANE, PROMPT, WAVE, end_last_line

_LEVELS: tuple[Level, ...] = ("host", "gpu")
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


def _as_regex(pattern: str) -> str:
    meanings = {**_PLACEHOLDERS, _GAP: ".*"}
    parts = re.split(f"({'|'.join(map(re.escape, meanings))})", pattern)
    return "".join(meanings.get(part) or re.escape(part).replace("\\ ", " ") for part in parts)


def find_pattern(pattern: str, text: str, *, at_start: bool = False) -> bool:
    """Whether the text has the pattern, in which `...` is any text and `<hex>` is a placeholder."""
    # Piece by piece, as one regular expression with several gaps takes polynomial time on a long line.
    position = 0
    for number, piece in enumerate(pattern.split(_GAP)):
        regex = re.compile(_as_regex(piece))
        if not (found := regex.match(text) if at_start and not number else regex.search(text, position)):
            return False
        position = found.end()
    return True


@dataclass(frozen=True)
class Expectation:
    """What one step of a script must print."""

    number: int
    """Of the step's marker."""
    step: ScriptStep
    expect: list[str] = field(default_factory=list)
    """Each must be in a line of the output."""
    never: list[str] = field(default_factory=list)
    error: list[str] = field(default_factory=list)
    """The command must fail, with this message."""

    @property
    def command(self) -> str:
        return self.step.command

    def problem(self, output: list[str]) -> str | None:
        def printed(pattern: str) -> bool:
            return any(find_pattern(pattern, line) for line in output)

        if printed(_COMMAND_FAILED) and not self.error:
            return f"`{self.command}` failed: {output[-1]}"
        if missing := next((each for each in (*self.expect, *self.error) if not printed(each)), None):
            return f'`{self.command}` did not print "{missing}"'
        unwanted = (*filter(printed, self.never), *filter(_ALWAYS_WRONG.search, output))
        return f'`{self.command}` printed "{unwanted[0]}"' if unwanted else None

    def rules(self) -> Iterator[OutputRule]:
        """The same judgement, for a reproducer."""
        command, number = self.command, self.number
        yield OutputRule("gdbproof", True, f"GDB ended before `{command}`", number)
        if not self.error:
            yield OutputRule(_COMMAND_FAILED, False, f"`{command}` failed", number)
        for each in (*self.expect, *self.error):
            yield OutputRule(_as_regex(each), True, f'`{command}` did not print "{each}"', number)
        for each in self.never:
            yield OutputRule(_as_regex(each), False, f'`{command}` printed "{each}"', number)


@dataclass(frozen=True, eq=False)
class Script:
    path: Path
    level: Level
    build: list[str] = field(default_factory=list)
    """Compiler commands. The first makes the program to debug."""
    needs: list[str] = field(default_factory=list)
    """Programs and files that the testbed must have."""
    only: list[str] = field(default_factory=list)
    """What the GPUs, or the GDB, must offer for its checks to exist."""
    confirmed: list[str] = field(default_factory=list)
    """The hardware that it has passed on."""
    timeout: list[str] = field(default_factory=list)
    """Seconds, for a script that looks for a hang."""
    checks: dict[str, list[Expectation]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, level: Level) -> "Script":
        script = cls(path, level)
        text = path.read_text(encoding="utf-8")
        starts = {step.line: Expectation(number, step) for number, step in enumerate(steps_of(text))}
        steps: list[Expectation] = []
        for index, line in enumerate(text.split("\n")):
            if index in starts:
                steps.append(starts[index])
            elif found := re.match(r"# check ([\w-]+): ", line):
                steps = script.checks[found[1]] = []
            elif found := re.fullmatch(r"# (build|needs|only|confirmed|timeout): (.+)", line):
                getattr(script, found[1]).append(found[2])
            elif found := re.fullmatch(r"# (expect|never|error): (.+)", line):
                getattr(steps[-1], found[1]).append(found[2])
            elif re.match(r"# [a-z]+:", line):
                raise ValueError(f"{path} has an unknown mark: {line}")
        return script

    @property
    def compiler_commands(self) -> list[list[str]]:
        return [shlex.split(command) for command in self.build]

    def parts(self, last: str | None = None) -> Iterator[str]:
        """The steps up to the check `last`, as files for GDB to source. An error ends only its own file."""
        for name, steps in self.checks.items():
            text = ""
            for each in steps:
                text += f"{marker(each.number)}\n{each.step.text}"
                if each.error or each is steps[-1]:
                    yield text
                    text = ""
            if name == last:
                return

    def session(self, outputs: Mapping[int, str], numbers: range | None = None) -> str:
        """These steps, or all, as a session at the prompt."""
        steps = (each for steps in self.checks.values() for each in steps if each.number in outputs)
        return "".join(
            f"{PROMPT}{each.command}\n{end_last_line(outputs[each.number])}"
            for each in steps
            if numbers is None or each.number in numbers
        )

    def check_at(self, number: int) -> "ScriptCheck":
        """The check that a step belongs to."""
        return ScriptCheck(
            self, next(name for name, steps in self.checks.items() if number <= steps[-1].number)
        )


@dataclass(frozen=True)
class ScriptCheck:
    """Its methods take the output of each step that GDB reached, by the step's number."""

    script: Script
    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def steps(self) -> list[Expectation]:
        return self.script.checks[self.name]

    @property
    def numbers(self) -> range:
        return range(self.steps[0].number, self.steps[-1].number + 1)

    def is_finished(self, outputs: Mapping[int, str]) -> bool:
        """Whether GDB went on to a later check. So the last check is also judged by how GDB exits."""
        return max(outputs, default=0) >= self.numbers.stop

    def replay(self, whole: Replay, outputs: Mapping[int, str]) -> Replay:
        """The run of the script, as far as this check."""
        names = [part_name(number) for number, _ in enumerate(self.script.parts())]
        later = names[len(list(self.script.parts(self.name))) :]
        sourced = {f"-ex=source {name}" for name in later}
        rules = [rule for each in self.steps for rule in each.rules()]
        rules += [
            OutputRule(_ALWAYS_WRONG.pattern, False, "a call to amd-dbgapi failed", number)
            for number in self.numbers
            if _ALWAYS_WRONG.search(outputs.get(number, ""))
        ]
        return replace(
            whole,
            files={name: content for name, content in whole.files.items() if name not in later},
            runs=[
                run._replace(argv=[word for word in run.argv if word not in sourced]) for run in whole.runs
            ],
            rules=rules,
        )

    def problem(self, outputs: Mapping[int, str]) -> str | None:
        """The first thing that is wrong, then that command's output."""
        for each in self.steps:
            if each.number not in outputs:
                return f"GDB ended before `{each.command}`"
            output = [line for line in outputs[each.number].splitlines() if line]
            if problem := each.problem(output):
                return "\n".join([problem, *output])
        return None


def part_name(number: int) -> str:
    return f"commands-{number + 1}.gdb"


def all_scripts() -> list[Script]:
    folder = DATA / "checks"
    return [Script.read(path, level) for level in _LEVELS for path in sorted((folder / level).glob("*.gdb"))]
