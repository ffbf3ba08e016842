from dataclasses import replace

import click
import msgspec

from gdbproof.cli.options import group
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import RunOptions, run_options, selection_options, simulator_options
from gdbproof.comparison.text import outcome_lines
from gdbproof.report.characters import as_json
from gdbproof.report.files import remove_reports, write_together
from gdbproof.report.lines import Line
from gdbproof.report.terminal import print_lines
from gdbproof.testbed.options import VerifyOptions
from gdbproof.workflows.diff import Side, diff, resolve_side
from gdbproof.workflows.verify import check_options


@click.command("diff")
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@group("checks", VerifyOptions, *selection_options, *simulator_options)
@run_options
def command(before: str, after: str, checks: VerifyOptions, run: RunOptions) -> int:
    """Say what going from one GDB to another gains and costs.

    A and B are targets, as for verify, or folders of .deb files. Exits 1 if a check regressed.
    """

    out = run.workspace("diff").out
    with (
        replace(run, out=out / "a").workspace("a") as first,
        replace(run, out=out / "b").workspace("b") as second,
    ):
        # An old comparison must not outlive a run that fails.
        (out / "diff.json").unlink(missing_ok=True)
        remove_reports(first.out)
        remove_reports(second.out)
        check_options(checks)
        old = Side(first, resolve_side(before, after, first, checks))
        new = Side(second, resolve_side(after, before, second, checks))
        outcome = diff(old, new, checks)
    verdict = "failed" if outcome.exit_code else "passed"
    document = {"schema": 1, "verdict": verdict, "before": before, "after": after}
    document |= msgspec.to_builtins(outcome)
    write_together({"diff.json": as_json(document)}, out)
    if run.as_json:
        print_json(document)
    else:
        where = Line(f"every item: {out / 'diff.json'}; the reports of A and B: {first.out} and {second.out}")
        print_lines([*outcome_lines(outcome, before, after), where])
    return outcome.exit_code
