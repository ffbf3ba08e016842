"""gdbproof diff"""

import click

from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import (
    RunOptions,
    dejagnu_option,
    run_options,
    selection_options,
    simulator_options,
    verification,
)
from gdbproof.diff.differences import comparison_lines
from gdbproof.report.files import DIFF_JSON
from gdbproof.report.text import Line, print_lines
from gdbproof.workflows.diff import diff, diff_document


@click.command("diff")
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@verification(*selection_options, dejagnu_option, *simulator_options)
@run_options
def command(before: str, after: str, checks: VerifyOptions, run: RunOptions) -> int:
    """Show what going from one GDB to another gains and costs.

    A and B are targets, as for verify, or folders of .deb files. Exits 1 if a check regressed, or with
    --dejagnu if a single result of GDB's own tests did.
    """
    workspace = run.workspace("diff")
    comparison = diff(workspace, before, after, checks)
    if run.as_json:
        print_json(diff_document(comparison, before, after))
    else:
        out = workspace.out
        where = Line(f"details: {out / DIFF_JSON}; the reports of A and B: {out / 'a'} and {out / 'b'}")
        print_lines([*comparison_lines(comparison, before, after), where])
    return comparison.exit_code
