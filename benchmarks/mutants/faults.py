"""One-line faults in GDB's source, made by rule. The rules rely on the GNU layout of that source."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

FILES = ("gdb/amd-dbgapi-target.c", "gdb/amdgpu-tdep.c", "gdb/solib-rocm.c")

_CONDITION = re.compile(r"(\s+(?:else )?if )(\(.*\))")
_CALL = re.compile(r"(\s+)(?!return\b|throw\b|delete\b)[\w:]+(?:(?: \(\))?(?:\.|->)\w+)* \(.*\);")
_END_OF_STATEMENT = re.compile(r"(?:^|[;{}):]|\*/|\belse)$")
_FUNCTION_NAME = re.compile(r"([\w:~]+) \(")
# These only watch the code, so a healthy run cannot miss them.
_NOT_BEHAVIOUR = re.compile(r"gdb_assert|debug_printf|_DEBUG_")


@dataclass(frozen=True)
class Fault:
    file: str
    line: int
    function: str
    rule: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.change}"

    @property
    def change(self) -> str:
        """Without its place, which differs between versions of GDB."""
        return f"{self.rule} in {self.function}: {self.before.strip()}"

    def patch(self, source: str) -> str:
        old = source.split("\n")
        new = [*old[: self.line - 1], self.after, *old[self.line :]]
        return (
            "\n".join(difflib.unified_diff(old, new, f"a/{self.file}", f"b/{self.file}", lineterm="")) + "\n"
        )


def faults_in(file: str, source: str) -> Iterator[Fault]:
    lines = source.split("\n")
    function = None
    for index, line in enumerate(lines):
        if line == "{" and (header := _function_header(lines[:index])):
            function, returns_value = header
            early = "{ return {};" if returns_value else "{ return;"
            yield Fault(file, index + 1, function, "return early", line, early)
        elif line.startswith("}"):
            function = None
        elif not function or _NOT_BEHAVIOUR.search(line) or line.count("(") != line.count(")"):
            continue
        elif found := _CONDITION.fullmatch(line):
            yield Fault(file, index + 1, function, "negate a condition", line, f"{found[1]}(!{found[2]})")
        elif (found := _CALL.fullmatch(line)) and _END_OF_STATEMENT.search(lines[index - 1]):
            yield Fault(file, index + 1, function, "drop a call", line, f"{found[1]}{{}}")


def _function_header(lines: Sequence[str]) -> tuple[str, bool] | None:
    """The name of the function whose body follows these lines, and whether it returns a value."""
    start = next((index for index in reversed(range(len(lines))) if not lines[index][:1].isspace()), 0)
    if not (name := _FUNCTION_NAME.match(lines[start])):
        return None
    return_type = lines[start - 1]
    return name[1], bool(return_type) and not return_type.endswith(("void", "*/"))
