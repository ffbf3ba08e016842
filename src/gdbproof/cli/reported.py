"""Running a command that gives a verdict. However the run ends, it leaves a report that says how."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress

from gdbproof.cli.failures import describe, print_failure
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import RunOptions
from gdbproof.report.files import check_room_for_reports, remove_reports, stamped, write_reports
from gdbproof.report.text import print_report
from gdbproof.results import Report, make_report
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace


def run_reported(run: RunOptions, name: str, action: Callable[[Workspace], Report]) -> int:
    """Run `action` with its output in out/NAME, write and print its report, and give the exit code."""
    workspace = run.workspace(name)
    out = workspace.out
    check_room_for_reports(workspace.outputs)
    with ExitStack() as turn:
        try:
            turn.enter_context(workspace.cache.lock(f"out-{sha256(bytes(out.resolve()))[:16]}", str(out)))
            remove_reports(workspace.outputs)
            with workspace:
                report = action(workspace)
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get("GDBPROOF_DEBUG"):
                raise
            report = make_report(name, error=describe(error))
        report = stamped(report)
        # A disk that is too full for the report must not hide the error that says so.
        with suppress(*([OSError] if report.error else [])):
            write_reports(report, workspace.outputs)
    if run.as_json:
        print_json(report)
    elif report.checks or not report.error:
        print_report(report, out)
    if report.error:
        print_failure(report.error)
    return report.exit_code
