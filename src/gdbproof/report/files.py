"""The four files that every run leaves, and reading its report.json back."""

import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gdbproof.errors import BadInput, ExitCode
from gdbproof.provenance import Provenance
from gdbproof.report.characters import as_json, masked
from gdbproof.report.junit import render_junit
from gdbproof.report.page import render_page
from gdbproof.report.text import render_plain
from gdbproof.results import LEVELS, Check, Failure, Report, decide
from gdbproof.support.debfile import read_changes
from gdbproof.support.files import MIB, read_text
from gdbproof.support.outputs import MANIFEST, Outputs
from gdbproof.support.secrets import mask_argument

REPORT_LIMIT = 32 * MIB
REPORT_JSON = "report.json"
MATRIX_JSON = "matrix.json"
DIFF_JSON = "diff.json"
REPORT_FILES = (REPORT_JSON, "junit.xml", "report.html", "summary.txt")
MATRIX_FILES = (MATRIX_JSON, "junit.xml", "matrix.html", "summary.txt")
DEJAGNU_FILES = ("gdb.sum", "gdb.log")
_DOCUMENT_START = '{\n  "schema": 1,\n  "verdict": '


def stamped(report: Report) -> Report:
    """The report as it is published: with the time and the command line, and with no secret."""
    created = datetime.now(UTC).isoformat(timespec="seconds")
    command = shlex.join(["gdbproof", *map(mask_argument, sys.argv[1:])])
    return replace(masked(report), created=created, command=command)


def write_reports(report: Report, outputs: Outputs) -> None:
    texts = (as_json(report), render_junit(report), render_page(report), render_plain(report))
    write_together(dict(zip(REPORT_FILES, texts, strict=True)), outputs)


def write_together(texts: Mapping[str, str], outputs: Outputs) -> None:
    """All the files or none: a run that fails here must not leave a green one."""
    try:
        for name, text in texts.items():
            outputs.write(name, text)
    except BaseException:
        outputs.remove(*texts)
        raise


def check_room_for_reports(outputs: Outputs) -> None:
    outputs.check(*REPORT_FILES, *_transcripts(outputs.folder))


def remove_reports(outputs: Outputs) -> None:
    """If a file of the user's is in the way of the next ones, nothing is removed."""
    check_room_for_reports(outputs)
    outputs.remove(*REPORT_FILES, "transcripts/*", "reproduce/*", *(f"*{name}" for name in DEJAGNU_FILES))
    for name in REPORT_FILES:  # Only --force leaves any.
        (outputs.folder / name).unlink(missing_ok=True)


def _transcripts(folder: Path) -> list[str]:
    """The files that have the name of a check's transcript."""
    found = (path for level in LEVELS for path in folder.glob(f"transcripts/*{level}-*.txt"))
    return [str(path.relative_to(folder)) for path in found]


def adopt_results(outputs: Outputs) -> None:
    """Write the manifest of a folder that has results but none, as 0.1.0 or a CI system's upload left it."""
    folder = outputs.folder
    if (folder / MANIFEST).exists():
        return
    names: list[str] = []
    with suppress(BadInput):
        report = read_report(folder / REPORT_JSON)
        labels = {check.id.partition("/")[0].rpartition(":")[0] for check in report.checks if check.results}
        names += [*REPORT_FILES, *_transcripts(folder), f"{report.name}.tar.gz"]
        names += [str(Path(label, name)) for label in labels for name in DEJAGNU_FILES]
        names += [name for name in report.artifacts if not name.endswith(".debdiff")]  # Users edit those.
    # 0.1.0 named its last .changes file in this one, even after a failed run, whose report lists nothing.
    for record in (*folder.glob(".delivered"), *folder.glob("*/.delivered")):
        with suppress(BadInput):
            changes = record.parent / Path(read_text(record, "list", MIB).partition("\n")[0]).name
            names += [str(path.relative_to(folder)) for path in (changes, *read_changes(changes))]
    names = [name for name in names if not _is_signed(folder / name)]
    for files in (MATRIX_FILES, (DIFF_JSON,)):
        with suppress(BadInput):
            if read_text(folder / files[0], "report", REPORT_LIMIT).startswith(_DOCUMENT_START):
                names += files
    if names or folder.absolute().parent.name == "out":
        outputs.adopt(*names, *(str(path.relative_to(folder)) for path in folder.glob("logs/*.log")))


def _is_signed(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(14) == b"-----BEGIN PGP"
    return False


def read_report(path: Path) -> Report:
    """The report in a file, or in a run's folder."""
    if path.is_dir():
        path /= REPORT_JSON
    try:
        document = msgspec.json.decode(read_text(path, "report", REPORT_LIMIT), type=dict[str, Any])
        return msgspec.convert(document if "outcome" in document else _upgraded(document), Report)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise BadInput(
            f"{path} is not a whole report of gdbproof: {error}", hint="run the job that wrote it again"
        ) from error


class _OldReport(msgspec.Struct):
    verdict: str
    exit_code: ExitCode
    gpu: str = "none"
    provenance: Provenance = Provenance()
    checks: list[Check] = []
    error: dict[str, Any] | None = None


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """A report of 0.1.0, with the keys that it lacks."""
    old = msgspec.convert(document, _OldReport)
    ending = Failure(exit_code=old.exit_code, message="", hint="") if old.exit_code else None
    outcome, _ = decide(old.checks, ending, verified=old.verdict == "passed")
    emulator = "simulator" if old.provenance.gpu and old.provenance.gpu.simulator else "launcher"
    return document | {
        "outcome": outcome,
        "gpu_kind": emulator if old.gpu == "emulated" else old.gpu,
        "error": old.error and old.error | {"exit_code": old.exit_code},
    }
