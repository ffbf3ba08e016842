"""Verifying and measuring two targets, and pairing their GDBs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from gdbproof.comparison.differences import Difference, Measured, compare, judge
from gdbproof.comparison.facts import Gdb, time_start_up
from gdbproof.containers import images
from gdbproof.errors import ExitCode, NotReady
from gdbproof.recipe import recipe_names
from gdbproof.report.files import write_reports
from gdbproof.results import Check, Report
from gdbproof.support import progress
from gdbproof.support.changesfile import distribution_of, read_changes
from gdbproof.support.machine import LocalMachine, Machine
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.provision import FOLDER
from gdbproof.testbed.resolve import names_packages, resolve_target
from gdbproof.testbed.targets import InstalledGdb, Target, target_name
from gdbproof.workflows.verify import verify_target
from gdbproof.workspace import Workspace


@dataclass(frozen=True)
class Comparison:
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
        report = verify_target(self.workspace, self.target, options)
        write_reports(report, self.workspace.out)
        if report.error and not report.checks:  # Its checks must not be taken for lost.
            raise NotReady(report.error.message, hint=report.error.hint)
        return report

    @contextmanager
    def installed(self) -> Iterator[dict[InstalledGdb, Gdb]]:
        """Not the testbed, whose compilers would be counted and would hide what the GDB brings."""
        workspace, target = self.workspace, self.target
        with ExitStack() as stack:
            machine: Machine
            if target.platform:
                image = target.image(images.platform_image(target.platform, workspace.archive))
                machine = stack.enter_context(workspace.engine.container(images.ensure(workspace, image)))
                gdbs = target.install(machine, FOLDER, in_image=True).gdbs
            else:
                machine = LocalMachine()
                gdbs = target.install(machine, stack.enter_context(TemporaryDirectory()), in_image=False).gdbs
            depends = target.provenance.get("depends", ())
            yield {
                installed_gdb: Gdb(machine, installed_gdb.path, installed_gdb.prefix, depends)
                for installed_gdb in gdbs
            }


def diff(before: Side, after: Side, options: VerifyOptions) -> Comparison:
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
    return Comparison(
        judge(differences),
        differences,
        only_before=[_name(each) for each in old if each not in dict(pairs)],
        only_after=[_name(each) for each in new if each not in dict(pairs).values()],
    )


def pair(
    before: Sequence[InstalledGdb], after: Sequence[InstalledGdb]
) -> list[tuple[InstalledGdb, InstalledGdb]]:
    """GDBs of the same name go together; if there are none, the first of each side do."""
    namesakes = [(old, new) for old in before for new in after if _name(old) == _name(new)]
    return namesakes or [(before[0], after[0])]


def _name(installed_gdb: InstalledGdb) -> str:
    return installed_gdb.label or PurePosixPath(installed_gdb.path).name


def _checks(report: Report, installed_gdb: InstalledGdb) -> dict[str, Check]:
    label = f"{installed_gdb.label}:" if installed_gdb.label else ""
    return {check.id.removeprefix(label): check for check in report.checks if check.id.startswith(label)}


_MULTIARCH = "gdb-multiarch"


def resolve_side(argument: str, other: str, workspace: Workspace, options: VerifyOptions) -> Target:
    """The target of `argument`, made as like that of `other` as it can be."""
    words = _words(argument)
    if _is_suite(argument) and any(Path(file).name.startswith(f"{_MULTIARCH}_") for file in _files(other)):
        options = replace(options, expect=("gdb", _MULTIARCH))
    elif (
        _is_suite(other) and not _is_suite(argument) and names_packages(words) and not _names_suite(argument)
    ):
        words.append(other)
    target = resolve_target(words, workspace, options)
    if argument not in words:
        return replace(target, name=target_name([argument]))
    return target


def _words(argument: str) -> list[str]:
    """A folder stands for all the .deb files under it."""
    is_folder = os.path.isdir(argument)  # noqa: PTH112  (Path raises on an overlong name.)
    debs = Path(argument).rglob("*.deb") if is_folder and argument not in recipe_names() else ()
    return sorted(map(str, debs)) or [argument]


def _files(argument: str) -> list[str]:
    if argument.endswith(".changes"):
        return [str(path) for path in read_changes(Path(argument))]
    return _words(argument)


def _is_suite(argument: str) -> bool:
    return argument.startswith("apt:")


def _names_suite(argument: str) -> bool:
    return argument.endswith(".changes") and distribution_of(Path(argument)) not in ("", "UNRELEASED")
