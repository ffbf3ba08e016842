from pathlib import Path

import click

from gdbproof.cli.options import NEW_FOLDER, json_option
from gdbproof.cli.output import print_json
from gdbproof.errors import BadInput
from gdbproof.report.lines import Line
from gdbproof.report.matrix import merge
from gdbproof.report.matrix_files import matrix_document, matrix_lines, remove_matrix, write_matrix
from gdbproof.report.shards import Place, read_baseline, read_shards
from gdbproof.report.terminal import print_lines


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--baseline",
    metavar="DIR",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Earlier runs: what passed there must pass now.",
)
@click.option("--expect", metavar="GDB@GPU", multiple=True, help="A run that must be there.")
@click.option(
    "--out", type=NEW_FOLDER, default="out/report", help="Folder for the matrix. Default: out/report."
)
@json_option
def command(
    folders: tuple[Path, ...], baseline: tuple[Path, ...], expect: tuple[str, ...], out: Path, as_json: bool
) -> int:
    """Merge runs into a matrix of GDB against GPU.

    Each DIR is a run's folder or a folder of runs. A folder named GDB@GPU goes in that cell; any other goes
    where its report says. A run that is missing or corrupt is a failure.
    """

    remove_matrix(out)
    expected = []
    for name in expect:
        if not (place := Place.named(name)):
            raise BadInput(f'--expect takes GDB@GPU, not "{name}"', hint="for example gdb-16@gfx90a")
        expected.append(place)
    matrix = merge(read_shards(folders, out), expected, read_baseline(baseline, out))
    if not matrix.cells:
        raise BadInput("these folders hold no runs", hint="name the --out folders of build or verify")
    write_matrix(matrix, out)
    if as_json:
        print_json(matrix_document(matrix))
    else:
        where = Line(f"reports: {out / 'matrix.html'}, with matrix.json, junit.xml and summary.txt")
        print_lines([*matrix_lines(matrix), where])
    return matrix.exit_code
