"""`gdbproof report`: merge runs into a matrix of GDB against GPU."""

from pathlib import Path

import click

from gdbproof.cli.options import NEW_FOLDER, force_option, json_option
from gdbproof.cli.output import print_json
from gdbproof.errors import BadInput
from gdbproof.report.files import adopt_results
from gdbproof.report.matrix import merge
from gdbproof.report.matrix_files import matrix_document, matrix_lines, remove_matrix, write_matrix
from gdbproof.report.shards import Place, read_baseline, read_shards
from gdbproof.report.text import Line, print_lines
from gdbproof.support.outputs import output_folder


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
@click.option("--out", type=NEW_FOLDER, help="Folder for the matrix. Default: out/report.")
@force_option
@json_option
def command(
    folders: tuple[Path, ...],
    baseline: tuple[Path, ...],
    expect: tuple[str, ...],
    out: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Merge runs into a matrix of GDB against GPU.

    Each DIR is a run's folder or a folder of runs. A run goes in the cell that its report describes. A
    folder named GDB@GPU must hold a run of that GDB on that GPU. A missing or corrupt run is a failure.
    """
    expected = [_expected_place(name) for name in expect]
    outputs = output_folder(out, "report", force=force)
    adopt_results(outputs)
    remove_matrix(outputs)
    matrix = merge(read_shards(folders, outputs.folder), expected, read_baseline(baseline, outputs.folder))
    if not matrix.cells:
        raise BadInput("these folders hold no runs", hint="name the --out folders of build or verify")
    write_matrix(matrix, outputs)
    if as_json:
        print_json(matrix_document(matrix))
    else:
        where = Line(
            f"reports: {outputs.folder / 'matrix.html'}, with matrix.json, junit.xml and summary.txt"
        )
        print_lines([*matrix_lines(matrix), where])
    return matrix.exit_code


def _expected_place(name: str) -> Place:
    if place := Place.named(name):
        return place
    raise BadInput(f'--expect takes GDB@GPU, not "{name}"', hint="for example gdb-16@gfx90a")
