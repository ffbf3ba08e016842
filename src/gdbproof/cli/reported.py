"""Running a command that gives a verdict. However the run ends, it leaves a report that says how."""

import os
from collections.abc import Callable
from contextlib import suppress

from gdbproof.cli.failures import describe, print_failure
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import RunOptions
from gdbproof.report.files import remove_reports, stamped, write_reports
from gdbproof.report.text import print_report
from gdbproof.results import Report, make_report
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace


def run_reported(run: RunOptions, name: str, action: Callable[[Workspace], Report]) -> int:
    """Run `action` with its output in out/NAME, write and print its report, and give the exit code."""
    workspace = run.workspace(name)
    out = workspace.out
    with workspace.cache.lock(f"out-{sha256(os.fsencode(out.resolve()))[:16]}", str(out)):
        remove_reports(out)
        try:
            with workspace:
                report = action(workspace)
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get("GDBPROOF_DEBUG"):
                raise
            code, failure = describe(error)
            report = make_report(name, code, error=failure)
        report = stamped(report)
        # A disk that is too full for the report must not hide the error that says so.
        with suppress(*([OSError] if report.error else [])):
            write_reports(report, out)
    if run.as_json:
        print_json(report)
    elif report.checks or not report.error:
        print_report(report, out)
    if report.error:
        print_failure(report.exit_code, report.error, as_json=False)
    return report.exit_code
