"""The four files that every run leaves."""

import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gdbproof.errors import BadInput
from gdbproof.report.characters import as_json
from gdbproof.report.junit import render_junit
from gdbproof.report.page import render_page
from gdbproof.report.text import render_plain
from gdbproof.results import Report
from gdbproof.support.files import MIB, read_text, write_atomically

REPORT_LIMIT = 32 * MIB
REPORT_JSON = "report.json"
MATRIX_JSON = "matrix.json"
DIFF_JSON = "diff.json"
_NAMES = (REPORT_JSON, "junit.xml", "report.html", "summary.txt")
_DEJAGNU_FILES = ("gdb.sum", "gdb.log")


def stamped(report: Report) -> Report:
    """With the time and the command line. Reports are published, so a URL loses its user and password."""
    words = [re.sub(r"(?<=://)[^/@\s]+@", "***@", word) for word in sys.argv[1:]]
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return replace(report, created=created, command=shlex.join(["gdbproof", *words]))


def write_reports(report: Report, out: Path) -> None:
    texts = (as_json(report), render_junit(report), render_page(report), render_plain(report))
    write_together(dict(zip(_NAMES, texts, strict=True)), out)


def write_together(texts: Mapping[str, str], out: Path) -> None:
    """All the files or none: a run that fails here must not leave a green one."""
    try:
        for name, text in texts.items():
            write_atomically(out / name, text)
    except BaseException:
        for name in texts:
            (out / name).unlink(missing_ok=True)
        raise


def remove_reports(out: Path) -> None:
    """Also DejaGnu's files, if the old report shows that they are that run's and not the user's own."""
    with suppress(BadInput):
        checks = read_report(out / REPORT_JSON).checks
        for label in {check.id.partition("/")[0].rpartition(":")[0] for check in checks if check.results}:
            for name in _DEJAGNU_FILES:
                (out / label / name).unlink(missing_ok=True)
    for name in _NAMES:
        (out / name).unlink(missing_ok=True)


def read_report(path: Path) -> Report:
    """The report in a file, or in a run's folder."""
    if path.is_dir():
        path /= REPORT_JSON
    try:
        return msgspec.json.decode(read_text(path, "report", REPORT_LIMIT), type=Report)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(
            f"{path} is not a whole report of gdbproof: {error}", hint="run the job that wrote it again"
        ) from error
