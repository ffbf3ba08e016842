"""`gdbproof report`: merge runs into a matrix of GDB against GPU."""

from collections.abc import Sequence
from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.report.files import adopt_results
from gdbproof.report.matrix import Matrix, merge
from gdbproof.report.matrix_files import remove_matrix, write_matrix
from gdbproof.report.shards import Place, read_baseline, read_shards
from gdbproof.support.outputs import Outputs


def report(
    folders: Sequence[Path], expect: Sequence[str], baseline: Sequence[Path], outputs: Outputs
) -> Matrix:
    expected = [_expected_place(name) for name in expect]
    adopt_results(outputs)
    remove_matrix(outputs)
    runs = read_shards(folders, outputs.folder)
    earlier_runs = read_baseline(baseline, outputs.folder)
    matrix = merge(runs, expected, earlier_runs)
    if not matrix.cells:
        raise BadInput("these folders hold no runs", hint="name the --out folders of build or verify")
    write_matrix(matrix, outputs)
    return matrix


def _expected_place(name: str) -> Place:
    if place := Place.named(name):
        return place
    raise BadInput(f'--expect takes GDB@GPU, not "{name}"', hint="for example gdb-16@gfx90a")
