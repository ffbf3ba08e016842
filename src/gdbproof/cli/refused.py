"""A run that ends before it has begun, for its arguments say, must not leave an earlier run's report."""

import importlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gdbproof.cli.reported import stamped
from gdbproof.errors import ExitCode
from gdbproof.report.files import MATRIX_JSON, REPORT_JSON, remove_reports, write_reports
from gdbproof.report.matrix_files import remove_matrix
from gdbproof.results import Failure, make_report
from gdbproof.testbed.targets import target_name

# Each command that gives a verdict, with its argument that names out/NAME.
_NAMED_BY = {"build": "recipe", "package": "recipe", "verify": "target", "debdiff": "origin"}


def replace_old_report(argv: Sequence[str], code: ExitCode, failure: Failure) -> None:
    if not argv or argv[0] not in (*_NAMED_BY, "report"):
        return

    with suppress(OSError):
        for out in _possible_folders(argv[0], list(argv[1:])):
            has_report = (out / REPORT_JSON).exists()
            if argv[0] == "report":
                if (out / MATRIX_JSON).exists() and not has_report:
                    remove_matrix(out)
            elif has_report:
                remove_reports(out)
                report = make_report(out.resolve().name, code, error=failure)
                write_reports(stamped(report), out)
                return


def _possible_folders(name: str, arguments: list[str]) -> list[Path]:
    """There may be several: the value of a mistyped option cannot be told from the command's argument."""

    command = importlib.import_module(f"gdbproof.cli.{name}").command
    context = command.make_context(name, arguments, resilient_parsing=True, ignore_unknown_options=True)
    if out := context.params.get("out"):
        return [out]
    if name == "report":
        return [Path("out", "report")]
    named = context.params.get(_NAMED_BY[name]) or ()
    words = [*([named] if isinstance(named, str) else named), *context.args]
    words = [word for word in words if not word.startswith("-")]
    if name == "debdiff":
        names = [each for word in words for each in (f"gdb-{word}", Path(word).stem)]
        return [Path("out", each) for each in names] if context.params.get("build") else []
    return [Path("out", target_name([word])) for word in words]
