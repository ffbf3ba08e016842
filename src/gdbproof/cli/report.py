from pathlib import Path

import click

from gdbproof.cli.options import NEW_FOLDER, json_option
from gdbproof.cli.output import print_json
from gdbproof.report.matrix_files import matrix_document, matrix_lines
from gdbproof.report.text import Line, print_lines
from gdbproof.workflows.report import report


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--baseline",
    metavar="DIR",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Earlier runs: what passed there must pass now.",
)
@click.option(
    "--expect",
    metavar="GDB@GPU",
    multiple=True,
    help="A run that must be there: gdb-16@gfx90a for hardware, or gdb-16@simulated.",
)
@click.option(
    "--out", type=NEW_FOLDER, default="out/report", help="Folder for the matrix. Default: out/report."
)
@json_option
def command(
    folders: tuple[Path, ...], baseline: tuple[Path, ...], expect: tuple[str, ...], out: Path, as_json: bool
) -> int:
    """Merge runs into a matrix of GDB against GPU.

    Each DIR is a run's folder or a folder of runs. A run goes in the cell that its report describes. A
    folder named GDB@GPU must hold a run of that GDB on that GPU. A missing or corrupt run is a failure.
    """
    matrix = report(folders, expect, baseline, out)
    if as_json:
        print_json(matrix_document(matrix))
    else:
        where = Line(f"reports: {out / 'matrix.html'}, with matrix.json, junit.xml and summary.txt")
        print_lines([*matrix_lines(matrix), where])
    return matrix.exit_code
