"""Running checks/ under pytest, retrying what failed on a GPU, and noticing what was left unchecked."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from gdbproof.checking import dejagnu
from gdbproof.checking.options import matches
from gdbproof.checking.scenario import load_scenario
from gdbproof.checking.session import CheckRecord, Session
from gdbproof.errors import Incomplete, NotReady, suggest
from gdbproof.results import Check, is_named
from gdbproof.support import progress
from gdbproof.support.files import DATA
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Workspace

CHECKS = DATA / "checks"
# About half the number of GDB sessions. Beyond that, the longest session decides.
MOST_WORKERS = 32
_PYTEST_RAN = (0, 1, 5)


def run_checks(workspace: Workspace, session: Session, name: str, retries: int) -> list[CheckRecord]:
    records = _run_pytest(workspace, session, f"checking {name}")
    for attempt in range(2, retries + 2):
        records = _retry(workspace, replace(session, attempt=attempt), records)
    dejagnu.write_combined_files([each.dejagnu for each in records if each.dejagnu], workspace.outputs)
    _warn_of_needless_accepts(session, [record.check for record in records])
    return records


def not_checked(session: Session, records: Sequence[CheckRecord]) -> Incomplete | None:
    """What the user asked for with --scenario or --dejagnu and did not get. The run must not pass then."""
    for folder in session.scenarios:
        name = load_scenario(Path(folder), recording=session.update_goldens).name
        checks = [record.check for record in records if record.scenario == name]
        if not checks:
            return Incomplete(f"no check ran the scenario {name}", hint="choose it with -k too")
        if all(check.status == "skipped" for check in checks):
            message = f"the scenario {name} was skipped: {checks[-1].reason}"
            return Incomplete(message, hint="use a testbed that has what it needs")
    if left_out := [each.check for each in records if each.testbed_lacks and "/dejagnu[" in each.check.id]:
        return Incomplete(
            f"{len(left_out)} of GDB's own tests could not run: {left_out[0].reason}",
            hint="use a testbed with a GPU, real or simulated, and the compilers that they need",
        )
    return None


def _warn_of_needless_accepts(session: Session, checks: Sequence[Check]) -> None:
    for name in session.accept:
        statuses = {check.status for check in checks if is_named(check.id, name)}
        if statuses == {"passed"}:
            progress.warn(f"{name} passes, so --accept is not needed for it")
        elif not (
            statuses or session.keyword or session.scenarios or session.fail_fast or "package/" in name
        ):
            failed = [check.id for check in checks if check.status == "failed"]
            progress.warn(
                f"--accept {name} names no check" + (f"; {suggest(name, failed)}" if failed else "")
            )


def _run_pytest(workspace: Workspace, session: Session, title: str) -> list[CheckRecord]:
    records = Path(session.records)
    records.write_bytes(b"")
    session_file = records.with_name("session.json")
    session_file.write_bytes(json.encode(session))
    argv = [
        sys.executable,
        "-P",
        "-m",
        "pytest",
        "-p",
        "gdbproof.checking.plugin.hooks",
        f"--session={session_file}",
    ]
    workers = min(len(os.sched_getaffinity(0)), session.jobs, MOST_WORKERS)
    if workers > 1 and not _is_short(session):
        argv += ["-p", "xdist.plugin", f"--numprocesses={workers}", "--dist=loadgroup"]
    if session.fail_fast:
        argv.append("--exitfirst")
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    with workspace.step(title, "checks" if session.attempt == 1 else f"checks-{session.attempt}") as log:
        result = LocalMachine().run(argv, cwd=str(CHECKS), env=env, watch=log.write)
    # pytest-xdist exits 2 when it stops at the first failure.
    if result.exit_code not in _PYTEST_RAN and not (session.fail_fast and result.exit_code == 2):
        ending = "\n".join(result.output.strip().splitlines()[-6:])
        raise NotReady(f"the checks did not finish:\n{ending}", hint="see the log for why", log=log.path)
    found = [json.decode(line, type=CheckRecord) for line in records.read_bytes().splitlines()]
    return sorted(found, key=lambda record: record.order)


def _is_short(session: Session) -> bool:
    """For a few checks, starting workers takes longer than they save."""
    # An expression that matches an empty id, such as `not tui`, keeps most checks.
    picked = session.keyword and not matches(session.keyword, "")
    whole_level = picked and matches(session.keyword or "", "gpu/") and session.gpu.devices
    return bool(session.only or ((session.scenarios or picked) and not session.dejagnu and not whole_level))


def _retry(workspace: Workspace, session: Session, before: list[CheckRecord]) -> list[CheckRecord]:
    failed = [each.check.id for each in before if each.used_gpu and each.check.status == "failed"]
    if not failed:
        return before
    title = f"attempt {session.attempt} at {', '.join(failed)}"
    again = {each.check.id: each for each in _run_pytest(workspace, replace(session, only=failed), title)}

    def merged(old: CheckRecord) -> CheckRecord:
        if not (new := again.get(old.check.id)):
            return old
        reason = new.check.reason
        if new.check.status == "passed":
            reason = f"passed on attempt {session.attempt}; before that: {old.check.reason}"
        return replace(
            new, order=old.order, check=replace(new.check, reason=reason, attempts=session.attempt)
        )

    return [merged(record) for record in before]
