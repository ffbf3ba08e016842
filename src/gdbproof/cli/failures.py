"""Turning whatever ended a run into a cause, a next step and an exit code."""

import errno
import traceback
from contextlib import suppress
from pathlib import Path

import click
from msgspec.structs import replace

from gdbproof.causes.explain import explain_file, explain_text
from gdbproof.cli.output import print_json
from gdbproof.errors import BadInput, ExitCode, GdbproofError
from gdbproof.report.characters import masked, printable
from gdbproof.report.files import stamped
from gdbproof.results import Failure, Finding, make_report

_WITH_REPORT = ("build", "verify", "package", "debdiff")


def describe(error: BaseException) -> Failure:
    match error:
        case GdbproofError():
            failure = Failure.of(error)
            return replace(failure, findings=failure.findings or _causes(error))
        case KeyboardInterrupt() | click.Abort():
            hint = "run again; finished steps are kept"
            return Failure(exit_code=int(ExitCode.INTERRUPTED), message="interrupted", hint=hint)
        case click.ClickException():
            context = getattr(error, "ctx", None)
            hint = f"see `{context.command_path if context else 'gdbproof'} --help`"
            return Failure.of(BadInput(error.format_message(), hint=hint))
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            hint = "free some space, with `gdbproof clean --all` say, or move the cache with GDBPROOF_CACHE"
            return Failure(message=f"the disk is full: {error}", hint=hint)
        case OSError():
            hint = "check that file or folder; --out moves the output, and GDBPROOF_CACHE the cache"
            return Failure(message=str(error), hint=hint)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Failure(
        message=f"a fault in gdbproof: {error!r} at {Path(frame.filename).name}:{frame.lineno}",
        hint="please report it, with the traceback that GDBPROOF_DEBUG=1 prints",
    )


def _causes(error: GdbproofError) -> tuple[Finding, ...]:
    if error.exit_code == ExitCode.BAD_INPUT:
        return ()
    findings = explain_file(error.log) if error.log and error.log.is_file() else explain_text(error.message)
    return tuple(finding for finding in findings if finding.effect != "harmless")


def print_failure(failure: Failure) -> None:
    failure = masked(failure)
    lines = [("error", failure.message)]
    for finding in failure.further_findings[:3]:
        lines += [("cause", f"{finding.cause}: {finding.summary or finding.line}"), ("cure", finding.remedy)]
    lines.append(("hint", failure.hint))
    if failure.log:
        lines.append(("log", failure.log))
    for label, text in lines:
        styled = click.style(f"{label:>5}:", fg="red" if label == "error" else None, bold=True)
        click.echo(f"{styled} " + printable(text).replace("\n", "\n       "), err=True)


def print_failure_as_json(failure: Failure, command: str) -> None:
    """A command that gives a verdict prints a whole report, even if it was refused before it could start."""
    document: object = {"schema": 1, "exit_code": failure.exit_code, "error": masked(failure)}
    if command in _WITH_REPORT:
        document = stamped(make_report(command, error=failure))
    with suppress(OSError):  # Standard output may be what failed.
        print_json(document)
