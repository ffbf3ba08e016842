"""Verifying and measuring two targets, and pairing their GDBs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from tempfile import TemporaryDirectory

from gdbproof import images, progress
from gdbproof.errors import ExitCode, NotReady
from gdbproof.machine import LocalMachine, Machine
from gdbproof.packaging.cost.comparison import Difference, Measured, compare, judge
from gdbproof.packaging.cost.survey import Gdb, time_start_up
from gdbproof.report.files import write_reports
from gdbproof.results import Check, Report
from gdbproof.verify.options import VerifyOptions
from gdbproof.verify.run import verify
from gdbproof.verify.targets import Subject, Target
from gdbproof.verify.testbed import FOLDER
from gdbproof.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    exit_code: ExitCode
    gdbs: list[Difference]
    only_before: list[str]
    """The GDBs that have no counterpart, and so are not compared."""
    only_after: list[str]


@dataclass(frozen=True)
class Side:
    workspace: Workspace
    target: Target

    def verify(self, options: VerifyOptions) -> Report:
        report = verify(self.workspace, self.target, options)
        write_reports(report, self.workspace.out)
        if report.error and not report.checks:  # Its checks must not be taken for lost.
            raise NotReady(report.error.message, hint=report.error.hint)
        return report

    @contextmanager
    def installed(self) -> Iterator[dict[Subject, Gdb]]:
        """Not the testbed, whose compilers would be counted and would hide what the GDB brings."""
        workspace, target = self.workspace, self.target
        with ExitStack() as stack:
            machine: Machine
            if target.suite:
                image = target.image(images.suite_image(target.suite, workspace.archive))
                machine = stack.enter_context(workspace.engine.container(images.ensure(workspace, image)))
                subjects = target.install(machine, FOLDER, in_image=True)
            else:
                machine = LocalMachine()
                subjects = target.install(machine, stack.enter_context(TemporaryDirectory()), in_image=False)
            depends = target.provenance.get("depends", ())
            yield {subject: Gdb(machine, subject.gdb, subject.prefix, depends) for subject in subjects}


def diff(before: Side, after: Side, options: VerifyOptions) -> Outcome:
    old_report, new_report = before.verify(options), after.verify(options)
    with before.installed() as old, after.installed() as new, progress.step("measuring both"):
        pairs = pair(list(old), list(new))
        differences = []
        for first, second in pairs:
            old_start, new_start = time_start_up([old[first], new[second]])
            differences.append(
                compare(
                    Measured(_name(first), old[first].survey(), old_start, _checks(old_report, first)),
                    Measured(_name(second), new[second].survey(), new_start, _checks(new_report, second)),
                )
            )
    return Outcome(
        judge(differences),
        differences,
        only_before=[_name(each) for each in old if each not in dict(pairs)],
        only_after=[_name(each) for each in new if each not in dict(pairs).values()],
    )


def pair(before: Sequence[Subject], after: Sequence[Subject]) -> list[tuple[Subject, Subject]]:
    """GDBs of the same name go together; if there are none, the first of each side do."""
    namesakes = [(old, new) for old in before for new in after if _name(old) == _name(new)]
    return namesakes or [(before[0], after[0])]


def _name(subject: Subject) -> str:
    return subject.label or PurePosixPath(subject.gdb).name


def _checks(report: Report, subject: Subject) -> dict[str, Check]:
    label = f"{subject.label}:" if subject.label else ""
    return {check.id.removeprefix(label): check for check in report.checks if check.id.startswith(label)}
