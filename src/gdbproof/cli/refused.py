"""A run that ends before it starts, for a mistyped option say, must not leave its last results standing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType

import click

from gdbproof.errors import ExitCode
from gdbproof.report.files import DIFF_JSON, MATRIX_JSON, REPORT_JSON, remove_reports, stamped, write_reports
from gdbproof.report.matrix_files import remove_matrix
from gdbproof.results import Failure, make_report


@dataclass(frozen=True)
class CommandLine:
    """What a command line most likely meant, even if click refuses it."""

    arguments: list[str]
    options: dict[str, str]
    """By the option's first name. A flag's value is empty."""

    @classmethod
    def read(cls, command: click.Command, words: Sequence[str]) -> "CommandLine":
        known = {
            name: each for each in command.params if isinstance(each, click.Option) for name in each.opts
        }
        arguments, options, after_unknown = [], {}, []
        rest = list(words)
        while rest:
            word = rest.pop(0)
            if word == "--":
                arguments += rest
                break
            if not word.startswith("-"):
                arguments.append(word)
                continue
            name, attached, value = (
                (word[:2], word[2:], word[2:]) if word[:2] in known else word.partition("=")
            )
            option = _closest(name, known)
            if rest and not attached:
                if option and not option.is_flag:
                    value = rest.pop(0)
                elif not option and not rest[0].startswith("-"):
                    after_unknown.append(rest.pop(0))
            if option:
                options[option.opts[0]] = value
        # The word after an unknown option is its value, unless the command would then have no argument.
        return cls(arguments or after_unknown[-1:], options)


def _closest(name: str, known: dict[str, click.Option]) -> click.Option | None:
    bare = {each.lstrip("-"): option for each, option in known.items()}
    close = get_close_matches(name.lstrip("-"), bare, n=1, cutoff=0.65)
    return bare[close[0]] if close else None


def replace_old_results(module: ModuleType, words: Sequence[str], code: ExitCode, failure: Failure) -> None:
    """`module` is the command's. If it gives a verdict, its `run_name(arguments)` is the NAME of out/NAME."""
    command = module.command
    line = CommandLine.read(command, words)
    out = Path(line.options["--out"]) if line.options.get("--out") else None
    with suppress(OSError):
        if command.name == "report":
            out = out or Path("out", "report")
            if (out / MATRIX_JSON).exists() and not (out / REPORT_JSON).exists():
                remove_matrix(out)
        elif command.name == "diff":
            ((out or Path("out", "diff")) / DIFF_JSON).unlink(missing_ok=True)
        elif command.name in ("build", "package", "verify") or (
            command.name == "debdiff" and "--build" in line.options
        ):
            if not out and line.arguments:
                out = Path("out", _run_name(module, line.arguments))
            if out and (out / REPORT_JSON).exists():
                remove_reports(out)
                write_reports(stamped(make_report(out.resolve().name, code, error=failure)), out)


def _run_name(module: ModuleType, arguments: list[str]) -> str:
    if hasattr(module, "run_name"):
        return str(module.run_name(arguments))
    if module.command.name == "debdiff":  # Until every such module has `run_name`.
        origin = arguments[0]
        return Path(origin).stem if origin.endswith(".dsc") or "/" in origin else f"gdb-{origin}"
    return str(module.target_name(arguments))
