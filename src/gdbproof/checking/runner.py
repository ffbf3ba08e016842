"""Running checks/ under pytest, retrying what failed on a GPU, and noticing what was left unchecked."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gdbproof.checking import dejagnu
from gdbproof.checking.options import Selection, matches
from gdbproof.checking.pytest_process import PytestProcess, started_pytest
from gdbproof.checking.scenario import load_scenario
from gdbproof.checking.session import CheckRecord, Session
from gdbproof.errors import Incomplete, suggest
from gdbproof.results import Check, is_named
from gdbproof.support import progress
from gdbproof.workspace import Workspace

# About half the number of GDB sessions. Beyond that, the longest session decides.
MOST_WORKERS = 32


@dataclass(frozen=True)
class Runner:
    workspace: Workspace
    selection: Selection
    waiting: PytestProcess

    def run_checks(self, session: Session, name: str) -> list[CheckRecord]:
        records = self._run_pytest(session, f"checking {name}")
        for attempt in range(2, self.selection.retries + 2):
            records = self._retry(replace(session, attempt=attempt), records)
        dejagnu.write_combined_files(
            [each.dejagnu for each in records if each.dejagnu], self.workspace.outputs
        )
        _warn_of_needless_accepts(session, [record.check for record in records])
        return records

    def _run_pytest(self, session: Session, title: str) -> list[CheckRecord]:
        workers = 1 if session.only else _worker_count(self.selection, session.jobs)
        log_name = "checks" if session.attempt == 1 else f"checks-{session.attempt}"
        with self.workspace.step(title, log_name) as log:
            if session.attempt == 1 and workers == self.waiting.workers:
                return self.waiting.run(session, log)
            self.waiting.stop()
            with started_pytest(workers, fail_fast=session.fail_fast) as process:
                return process.run(session, log)

    def _retry(self, session: Session, before: list[CheckRecord]) -> list[CheckRecord]:
        failed = [each.check.id for each in before if each.used_gpu and each.check.status == "failed"]
        if not failed:
            return before
        title = f"attempt {session.attempt} at {', '.join(failed)}"
        again = {each.check.id: each for each in self._run_pytest(replace(session, only=failed), title)}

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


@contextmanager
def open_runner(workspace: Workspace, selection: Selection) -> Iterator[Runner]:
    """pytest starts now, to be ready when the testbed is. It starts again if that has fewer cores."""
    with started_pytest(_worker_count(selection), fail_fast=selection.fail_fast) as process:
        yield Runner(workspace, selection, process)


def _worker_count(selection: Selection, testbed_jobs: int = MOST_WORKERS) -> int:
    """For a few checks, starting workers takes longer than they save."""
    keyword = selection.keyword
    # An expression that matches an empty id, such as `not tui`, keeps most checks.
    picked = keyword and not matches(keyword, "")
    whole_level = keyword and picked and matches(keyword, "gpu/")
    if (selection.scenarios or picked) and not selection.dejagnu and not whole_level:
        return 1
    return min(len(os.sched_getaffinity(0)), testbed_jobs, MOST_WORKERS)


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
