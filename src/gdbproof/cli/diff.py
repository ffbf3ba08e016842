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
from gdbproof.deb.transition import Pins
from gdbproof.diff.differences import comparison_lines
from gdbproof.errors import BadInput
from gdbproof.report.files import DIFF_JSON
from gdbproof.report.text import Line, print_lines
from gdbproof.workflows.diff import diff, diff_document


@click.command("diff")
@click.argument("before", metavar="A")
@click.argument("after", metavar="[B]", required=False)
@click.option(
    "--pin-packages",
    metavar="SUITE=src:NAME,...",
    help="For B alone, take these source packages and what they need from another suite. B defaults to A.",
)
@verification(*selection_options, dejagnu_option, *simulator_options)
@run_options
def command(
    before: str, after: str | None, pin_packages: str | None, checks: VerifyOptions, run: RunOptions
) -> int:
    """Show what going from one GDB to another gains and costs.

    A and B are targets, as for verify, or folders of .deb files. Exits 1 if a check regressed, or with
    --dejagnu if a single result of GDB's own tests did.
    """
    pins = None if pin_packages is None else Pins.parse(pin_packages)
    if after is None and not pins:
        raise BadInput("there is nothing to compare A with", hint="name B too, or pass --pin-packages")
    after = before if after is None else after
    workspace = run.workspace("diff")
    comparison = diff(workspace, before, after, checks, pins)
    if run.as_json:
        print_json(diff_document(comparison, before, after))
    else:
        out = workspace.out
        where = Line(f"details: {out / DIFF_JSON}; the reports of A and B: {out / 'a'} and {out / 'b'}")
        print_lines([*comparison_lines(comparison, before, after), where])
    return comparison.exit_code
