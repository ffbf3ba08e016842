"""Turning whatever ended a run into a cause, a next step and an exit code."""

import errno
import traceback
from contextlib import suppress
from pathlib import Path

import click

from gdbproof.causes.explain import explain_file, explain_text
from gdbproof.cli.output import print_json
from gdbproof.errors import ExitCode, GdbproofError
from gdbproof.report.characters import printable
from gdbproof.results import Failure, Finding


def describe(error: BaseException) -> tuple[ExitCode, Failure]:
    match error:
        case GdbproofError():
            log = str(error.log) if error.log else None
            failure = Failure(message=error.message, hint=error.hint, log=log, findings=_causes(error))
            return error.exit_code, failure
        case KeyboardInterrupt() | click.Abort():
            return ExitCode.INTERRUPTED, Failure(
                message="interrupted", hint="run again; finished steps are kept"
            )
        case click.ClickException():
            context = getattr(error, "ctx", None)
            hint = f"see `{context.command_path if context else 'gdbproof'} --help`"
            return ExitCode.BAD_INPUT, Failure(message=error.format_message(), hint=hint)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            hint = "free some space, with `gdbproof clean --all` say, or move the cache with GDBPROOF_CACHE"
            return ExitCode.NOT_READY, Failure(message=f"the disk is full: {error}", hint=hint)
        case OSError():
            hint = "check that file or folder; --out moves the output, and GDBPROOF_CACHE the cache"
            return ExitCode.NOT_READY, Failure(message=str(error), hint=hint)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return ExitCode.NOT_READY, Failure(
        message=f"a fault in gdbproof: {error!r} at {Path(place.filename).name}:{place.lineno}",
        hint="please report it, with the traceback that GDBPROOF_DEBUG=1 prints",
    )


def _causes(error: GdbproofError) -> tuple[Finding, ...]:
    if error.exit_code == ExitCode.BAD_INPUT:
        return ()
    findings = explain_file(error.log) if error.log and error.log.is_file() else explain_text(error.message)
    return tuple(finding for finding in findings if finding.effect != "harmless")


def print_failure(code: int, failure: Failure, *, as_json: bool) -> None:
    lines = [("error", failure.message)]
    for finding in failure.findings[:3]:
        lines += [("cause", f"{finding.cause}: {finding.summary or finding.line}"), ("cure", finding.remedy)]
    lines.append(("hint", failure.hint))
    if failure.log:
        lines.append(("log", failure.log))
    for label, text in lines:
        styled = click.style(f"{label:>5}:", fg="red" if label == "error" else None, bold=True)
        click.echo(f"{styled} " + printable(text).replace("\n", "\n       "), err=True)
    if as_json:
        with suppress(OSError):  # Standard output may be what failed.
            print_json({"schema": 1, "exit_code": int(code), "error": failure})
