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

_PATCH_SUFFIXES = (".patch", ".diff", ".eml", ".mbox")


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
        while rest and (word := rest.pop(0)) != "--":
            if not word.startswith("-"):
                arguments.append(word)
                continue
            option, value = _closest_option(word, known)
            if value is None and rest and option and not option.is_flag:
                value = rest.pop(0)
            elif value is None and rest and not option and not rest[0].startswith("-"):
                after_unknown.append(rest.pop(0))
            if option:
                options[option.opts[0]] = value or ""
        arguments += rest
        if "--patch" in options:  # It may be followed by several files.
            arguments = [word for word in arguments if not word.endswith(_PATCH_SUFFIXES)]
        # The word after an unknown option is its value, unless the command would then have no argument.
        return cls(arguments or after_unknown[-1:], options)


def _closest_option(word: str, known: dict[str, click.Option]) -> tuple[click.Option | None, str | None]:
    """The option that `word` is or resembles, and its value if that is attached."""
    name, equals, value = word.partition("=")
    if word[:2] in known and f"-{name}" not in known:
        return known[word[:2]], word[2:] or None
    bare = {each.lstrip("-"): option for each, option in known.items()}
    close = get_close_matches(name.lstrip("-"), bare, n=1, cutoff=0.65)
    return bare[close[0]] if close else None, value if equals else None


def replace_old_results(module: ModuleType, words: Sequence[str], code: ExitCode, failure: Failure) -> None:
    """`module` is the command's."""
    name, line = module.command.name, CommandLine.read(module.command, words)
    with suppress(OSError):
        if name == "report":
            out = Path(line.options.get("--out") or "out/report")
            if (out / MATRIX_JSON).exists() and not (out / REPORT_JSON).exists():
                remove_matrix(out)
        elif name == "diff":
            Path(line.options.get("--out") or "out/diff", DIFF_JSON).unlink(missing_ok=True)
        elif name in ("build", "package", "verify") or (name == "debdiff" and "--build" in line.options):
            folder = _out_folder(module, line)
            if folder and (folder / REPORT_JSON).exists():
                remove_reports(folder)
                write_reports(stamped(make_report(folder.resolve().name, code, error=failure)), folder)


def _out_folder(module: ModuleType, line: CommandLine) -> Path | None:
    """A command's module has `run_name`, for out/NAME, or `default_out` if its folder can be elsewhere."""
    if out := line.options.get("--out"):
        return Path(out)
    if not line.arguments:
        return None
    if hasattr(module, "default_out"):
        return Path(module.default_out(line.arguments))
    return Path("out", module.run_name(line.arguments))
