"""Scripts for hardware: GDB commands, with the lines that each must print as comments under it.

No transcript of them exists yet, so they are held against key lines and not against a golden.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gdbproof.support.files import DATA
from gdbproof.transcript import waves
from gdbproof.transcript.shapes import PROMPT

FOLDER = DATA / "checks" / "hardware"
PROGRAM = FOLDER / "kernels.hip"
_GAP = "..."
_PLACEHOLDERS = {
    "<wave>": f"(?:{waves.WAVE}|{waves.LANE})",
    "<code-object>": waves.CODE_OBJECT,
    "<hex>": "0x[0-9a-f]+",
}
_SCRIPT_ERROR = "Error in sourced command file"
_KEY_LINE = re.compile(r"# (always|gpu|never): (.+)")


@dataclass(frozen=True)
class KeyLine:
    kind: str
    """always: with the CPU standing in too; gpu: only on a GPU; never: it must not be printed."""
    text: str

    def is_met(self, output: list[str]) -> bool:
        return any(map(self._is_in, output)) != (self.kind == "never")

    def _is_in(self, line: str) -> bool:
        # Piece by piece, as a pattern with several gaps takes polynomial time on a long line.
        position = 0
        for piece in self.text.split(_GAP):
            parts = re.split(f"({'|'.join(_PLACEHOLDERS)})", piece)
            pattern = "".join(_PLACEHOLDERS.get(part) or re.escape(part) for part in parts)
            if not (found := re.compile(pattern).search(line, position)):
                return False
            position = found.end()
        return True


@dataclass(frozen=True)
class Step:
    command: str
    key_lines: list[KeyLine] = field(default_factory=list)


@dataclass(frozen=True)
class Miss:
    command: str
    key_line: KeyLine | None
    """None if the script ended at this command."""
    output: list[str]

    def __str__(self) -> str:
        if not self.key_line:
            return f"the script stopped at `{self.command}`"
        verb = "printed" if self.key_line.kind == "never" else "did not print"
        return f'`{self.command}` {verb} "{self.key_line.text}"'


@dataclass(frozen=True)
class Script:
    path: Path
    text: str

    def __str__(self) -> str:
        return self.path.stem

    @property
    def unconfirmed(self) -> bool:
        return "\n# confirmed: " not in self.text

    @property
    def steps(self) -> list[Step]:
        steps: list[Step] = []
        for line in self.text.splitlines():
            if key_line := _KEY_LINE.fullmatch(line):
                steps[-1].key_lines.append(KeyLine(*key_line.groups()))
            elif line and not line.startswith("#"):
                steps.append(Step(line))
        return steps

    def misses(self, session: str) -> Iterator[Miss]:
        """Where a session of the script falls short, in order."""
        steps, outputs = self.steps, _outputs(session)
        if not outputs:
            yield Miss(steps[0].command, None, session.splitlines())
        for number, (step, output) in enumerate(zip(steps, outputs, strict=False), 1):
            if number == len(outputs) < len(steps) or any(_SCRIPT_ERROR in line for line in output):
                yield Miss(step.command, None, output)
            for key_line in step.key_lines:
                if not key_line.is_met(output):
                    yield Miss(step.command, key_line, output)


def hardware_scripts() -> list[Script]:
    return [Script(path, path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.gdb"))]


def _outputs(session: str) -> list[list[str]]:
    """The lines under each command, up to the prompt at which GDB waits once the script is over."""
    outputs: list[list[str]] = []
    for line in session.splitlines():
        if line.rstrip() in (PROMPT.rstrip(), f"{PROMPT}quit"):
            break
        if line.startswith(PROMPT):
            outputs.append([])
        elif outputs:
            outputs[-1].append(line)
    return outputs
