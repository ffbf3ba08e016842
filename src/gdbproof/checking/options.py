"""What the user asked of a verification. Each part checks itself once, as the command line is read."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.results import LEVELS
from gdbproof.testbed.provision import TestbedRequest

DEFAULT_TIMEOUT = 120.0
_WORD = r"[\w:+.\[\]\\/-]+"
_OPERATORS = ("and", "or", "not")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which checks run, and how."""

    scenarios: tuple[Path, ...] = ()
    keyword: str | None = None
    dejagnu: tuple[str, ...] = ()
    timeout: float = DEFAULT_TIMEOUT
    update_goldens: bool = False
    retries: int = 0
    fail_fast: bool = False
    accept: tuple[str, ...] = ()
    """The checks whose failure does not fail the run."""

    def __post_init__(self) -> None:
        for name in self.accept:
            level, _, rest = name.partition("/")
            if level.rpartition(":")[2] not in LEVELS or not rest:
                hint = "name one check as the report does, such as gpu/core-file"
                raise BadInput(f"--accept {name} is not a check's id", hint=hint)
        if self.keyword:
            matches(self.keyword, "")
        if self.scenarios:
            # Importing the checks would take a fifth of the time of a build that has nothing to do.
            from gdbproof.checking.scenario import load_scenario

            names = {load_scenario(folder, recording=self.update_goldens).name for folder in self.scenarios}
            if len(names) < len(self.scenarios):
                raise BadInput("two scenarios have the same name", hint="give each folder a name of its own")


@dataclass(frozen=True, kw_only=True)
class VerifyOptions:
    testbed: TestbedRequest = field(default_factory=TestbedRequest)
    selection: Selection = field(default_factory=Selection)
    expect: tuple[str, ...] = ()
    """The packages whose GDB must have the feature. With none, all must."""


def matches(keyword: str, check_id: str) -> bool:
    """Whether -k chooses the check: its words are looked for in the id, joined by and, or and not."""

    def as_python(word: re.Match[str]) -> str:
        return word[0] if word[0] in _OPERATORS else str(word[0].lower() in check_id.lower())

    # With each word replaced by True or False, the expression has Python's grammar.
    try:
        if stray := re.sub(rf"{_WORD}|[\s()]", "", keyword):
            raise ValueError(stray)
        return _evaluate(ast.parse(re.sub(_WORD, as_python, " ".join(keyword.split())), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "join words with and, or, not: -k 'opencl or core'"
        raise BadInput(f"-k {keyword!r} is not an expression", hint=hint) from error


def _evaluate(node: ast.expr) -> bool:
    match node:
        case ast.Constant(bool(value)):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            return not _evaluate(operand)
        case ast.BoolOp(operator, operands):
            values = [_evaluate(operand) for operand in operands]
            return all(values) if isinstance(operator, ast.And) else any(values)
    raise ValueError(ast.unparse(node))
