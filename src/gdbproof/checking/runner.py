"""Running checks/ under pytest, in processes of its own, and once more for what failed on a GPU."""

import os
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gdbproof.checking import keywords
from gdbproof.checking.session import CheckRecord, Session
from gdbproof.errors import NotReady
from gdbproof.support.files import DATA
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Workspace

CHECKS = DATA / "checks"
MOST_WORKERS = 4
_PYTEST_RAN = (0, 1, 5)


def run_checks(workspace: Workspace, session: Session, name: str, retries: int) -> list[CheckRecord]:
    records = _run_pytest(workspace, session, f"checking {name}")
    for attempt in range(2, retries + 2):
        records = _retry(workspace, replace(session, attempt=attempt), records)
    return records


def _run_pytest(workspace: Workspace, session: Session, title: str) -> list[CheckRecord]:
    records = Path(session.records)
    records.write_bytes(b"")
    session_file = records.with_name("session.json")
    session_file.write_bytes(msgspec.json.encode(session))
    argv = [
        sys.executable,
        "-P",
        "-m",
        "pytest",
        "-p",
        "gdbproof.checking.plugin.hooks",
        f"--session={session_file}",
    ]
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    if workers > 1 and not _is_short(session):
        argv += ["-p", "xdist.plugin", f"--numprocesses={workers}", "--dist=loadgroup"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    with workspace.step(title, "checks" if session.attempt == 1 else f"checks-{session.attempt}") as log:
        result = LocalMachine().run(argv, cwd=str(CHECKS), env=env, watch=log.write)
    if result.exit_code not in _PYTEST_RAN:
        ending = "\n".join(result.output.strip().splitlines()[-6:])
        raise NotReady(f"the checks did not finish:\n{ending}", hint="see the log for why", log=log.path)
    found = msgspec.json.Decoder(CheckRecord).decode_lines(records.read_bytes())
    return sorted(found, key=lambda record: record.order)


def _is_short(session: Session) -> bool:
    """For a few checks, starting workers takes longer than they save."""
    # An expression that admits an empty id, such as `not tui`, only leaves some out.
    picked = session.keyword and not keywords.matches(session.keyword, "")
    return bool(session.only or ((session.scenarios or picked) and not session.dejagnu))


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
