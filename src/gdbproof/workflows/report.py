"""`gdbproof report`: merge runs into a matrix of GDB against GPU."""

from collections.abc import Sequence
from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.report.matrix import Matrix, merge
from gdbproof.report.matrix_files import remove_matrix, write_matrix
from gdbproof.report.shards import Place, read_baseline, read_shards


def report(folders: Sequence[Path], expect: Sequence[str], baseline: Sequence[Path], out: Path) -> Matrix:
    remove_matrix(out)
    expected = [_expected_place(name) for name in expect]
    runs = read_shards(folders, out)
    earlier_runs = read_baseline(baseline, out)
    matrix = merge(runs, expected, earlier_runs)
    if not matrix.cells:
        raise BadInput("these folders hold no runs", hint="name the --out folders of build or verify")
    write_matrix(matrix, out)
    return matrix


def _expected_place(name: str) -> Place:
    if place := Place.named(name):
        return place
    raise BadInput(f'--expect takes GDB@GPU, not "{name}"', hint="for example gdb-16@gfx90a")
