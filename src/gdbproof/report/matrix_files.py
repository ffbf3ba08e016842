"""The matrix as lines, JSON, JUnit and a page."""

import os
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from gdbproof.errors import BadInput
from gdbproof.report import junit
from gdbproof.report.characters import as_json
from gdbproof.report.files import MATRIX_FILES, REPORT_JSON, write_together
from gdbproof.report.matrix import Cell, Matrix, Regression
from gdbproof.report.page import render_template
from gdbproof.report.text import Line, as_plain_text, some_ids
from gdbproof.support.outputs import Outputs

NOT_EXPECTED = "not expected"


def remove_matrix(outputs: Outputs) -> None:
    if (outputs.folder / REPORT_JSON).exists():
        raise BadInput(f"{outputs.folder} holds the reports of a run", hint="give --out a folder of its own")
    outputs.check(*MATRIX_FILES)
    outputs.remove(*MATRIX_FILES)


def write_matrix(matrix: Matrix, outputs: Outputs) -> None:
    def page_of(cell: Cell) -> str | None:
        page = cell.shard.folder and cell.shard.folder / "report.html"
        return os.path.relpath(page.resolve(), outputs.folder.resolve()) if page and page.exists() else None

    texts = (
        as_json(matrix_document(matrix)),
        junit.document(_suites(matrix)),
        render_template("matrix.html.j2", matrix=matrix, page_of=page_of, not_expected=NOT_EXPECTED),
        as_plain_text(matrix_lines(matrix)),
    )
    write_together(dict(zip(MATRIX_FILES, texts, strict=True)), outputs)


def matrix_document(matrix: Matrix) -> dict[str, Any]:
    return {
        "schema": 1,
        "verdict": matrix.verdict,
        "exit_code": int(matrix.exit_code),
        "gdbs": matrix.gdbs,
        "gpus": matrix.gpus,
        "suites": matrix.suites,
        "notes": matrix.gpu_caveats,
        "cells": [
            {
                **cell.shard.place._asdict(),
                "suite": cell.shard.suite,
                "verdict": cell.verdict,
                "outcome": cell.outcome,
                "reason": cell.reason,
                "folder": cell.shard.folder,
                "gpu_use": cell.shard.report and cell.shard.report.gpu,
                "gpu_architectures": cell.shard.report.gpu_architectures if cell.shard.report else [],
                "gdb_version": cell.shard.report and cell.shard.report.gdb_version,
            }
            for cell in matrix.cells
        ],
        "regressions": [
            {
                **each.shard.place._asdict(),
                "suite": each.shard.suite,
                "check": check,
                "status": each.status,
                "reason": each.reason,
            }
            for each in matrix.regressions
            for check in each.checks
        ],
    }


def matrix_lines(matrix: Matrix) -> Iterator[Line]:
    yield Line(matrix.headline, tone=matrix.tone)
    yield Line()
    yield from _table(matrix)
    yield Line()
    yield from (Line(caveat, tone="unsure") for caveat in matrix.gpu_caveats)
    for cell in matrix.failures:
        yield Line(f"{cell.verdict}: {matrix.title(cell.shard)}", tone="bad")
        yield Line(cell.reason, 2)
    for regression in matrix.regressions:
        yield Line(f"regressed: {matrix.title(regression.shard)}: {some_ids(regression.checks)}", tone="bad")
        yield Line(_change(regression), 2)
    if matrix.has_baseline and not matrix.regressions:
        yield Line("no check that has a report regressed since the baseline")
    yield Line(f"verdict: {matrix.verdict} (exit code {matrix.exit_code:d})", tone=matrix.tone)


def _table(matrix: Matrix) -> Iterator[Line]:
    rows = [["", *matrix.gpus]]
    for title, cells in matrix.rows.items():
        labels = ([cell.label for cell in cells.get(gpu, ())] or [NOT_EXPECTED] for gpu in matrix.gpus)
        rows += map(list, zip_longest([title], *labels, fillvalue=""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield Line("   ".join(map(str.ljust, row, widths)).rstrip(), 2)


def _change(regression: Regression) -> str:
    return f"{regression.change}: {regression.reason}"


def _suites(matrix: Matrix) -> Iterator[Element]:
    for cell in matrix.cells:
        name = matrix.title(cell.shard)
        if cell.shard.report:
            yield junit.suite_of(cell.shard.report, name)
        else:
            yield junit.suite(name, [junit.error_case(name, "run", f"missing: {cell.reason}")])
    if matrix.regressions:
        cases = [
            junit.error_case(f"{matrix.title(regression.shard)}.baseline", check, _change(regression))
            for regression in matrix.regressions
            for check in regression.checks
        ]
        yield junit.suite("baseline", cases)
