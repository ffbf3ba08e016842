"""`gdbproof diff`: verify two targets, measure their GDBs, and compare them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from gdbproof.checking.options import VerifyOptions
from gdbproof.containers import images
from gdbproof.deb.transition import Pins, Transition, fetch_transition
from gdbproof.diff.differences import Diff, Measured, compare, judge
from gdbproof.diff.facts import GdbProbe, StartUp, time_start_up
from gdbproof.errors import BadInput, NotReady
from gdbproof.recipe import recipe_names
from gdbproof.report.characters import as_json
from gdbproof.report.files import DIFF_JSON, remove_reports, stamped, write_reports, write_together
from gdbproof.report.summary import Summary
from gdbproof.results import Report, verdict_of
from gdbproof.support import progress
from gdbproof.support.debfile import distribution_of, read_changes
from gdbproof.support.machine import LocalMachine, Machine
from gdbproof.testbed.packages import PackagesTarget
from gdbproof.testbed.provision import FOLDER
from gdbproof.testbed.resolve import check_target, names_packages, resolve_target
from gdbproof.testbed.targets import InstalledGdb, Target, target_name
from gdbproof.workflows.verify import verify_target
from gdbproof.workspace import Workspace

_MULTIARCH = "gdb-multiarch"


@dataclass(frozen=True)
class _Side:
    target: Target
    report: Report
    gdbs: dict[InstalledGdb, GdbProbe]

    @property
    def optimised(self) -> bool:
        debs = self.target.debs if isinstance(self.target, PackagesTarget) else ()
        with_gdb = (deb for deb in debs if any(gdb.path in deb.programs for gdb in self.gdbs))
        return self.target.provenance.profile != "quick" and not any(deb.is_unoptimised for deb in with_gdb)

    def measured(self, gdb: InstalledGdb, start_up: StartUp | None) -> Measured:
        label = f"{gdb.label}:" if gdb.label else ""
        own = (check for check in self.report.checks if check.id.startswith(label))
        checks = [msgspec.structs.replace(check, id=check.id.removeprefix(label)) for check in own]
        return Measured(_name(gdb), self.gdbs[gdb].facts(), start_up, checks, self.optimised)


def diff(workspace: Workspace, before: str, after: str, options: VerifyOptions, pins: Pins | None) -> Diff:
    """Leaves diff.json in the output folder, and the two reports in a/ and b/. `pins` apply to B alone."""
    for argument in (before, after):
        check_target(_words(argument))
    with workspace.within("a") as a, workspace.within("b") as b:
        _remove_old_results(workspace, a, b)
        old_target, new_target = _resolve(a, before, after), _resolve(b, after, before)
        transition = _add_transition(b, new_target, pins) if pins else None
        old_report, new_report = _verify(a, old_target, options), _verify(b, new_target, options)
        with _install_alone(a, old_target) as old_gdbs, _install_alone(b, new_target) as new_gdbs:
            sides = _Side(old_target, old_report, old_gdbs), _Side(new_target, new_report, new_gdbs)
            comparison = _compare(*sides, transition)
    write_together({DIFF_JSON: as_json(diff_document(comparison, before, after))}, workspace.outputs)
    return comparison


def diff_document(comparison: Diff, before: str, after: str) -> dict[str, Any]:
    return {
        "schema": 1,
        "verdict": verdict_of(comparison.exit_code),
        "before": before,
        "after": after,
        **msgspec.to_builtins(comparison),
    }


def _remove_old_results(workspace: Workspace, a: Workspace, b: Workspace) -> None:
    workspace.outputs.check(DIFF_JSON)
    workspace.outputs.remove(DIFF_JSON)
    remove_reports(a.outputs)
    remove_reports(b.outputs)


def _add_transition(workspace: Workspace, target: Target, pins: Pins) -> Transition:
    """Its packages become extra packages of the workspace, so the testbed's own tools take them too."""
    if not target.platform:
        hint = "name packages, apt:SUITE, a recipe or an artifact"
        raise BadInput(
            f"--pin-packages cannot change the libraries of this machine's {target.name}", hint=hint
        )
    transition, folder = fetch_transition(workspace, target.platform, pins)
    workspace.archive = replace(workspace.archive, extra_packages=(*workspace.archive.extra_packages, folder))
    return transition


def _verify(workspace: Workspace, target: Target, options: VerifyOptions) -> Report:
    report = stamped(verify_target(workspace, target, options))
    write_reports(report, workspace.outputs)
    if report.error and not report.checks:  # Otherwise every check would count as lost.
        raise NotReady(report.error.message, hint=report.error.hint)
    return report


@contextmanager
def _install_alone(workspace: Workspace, target: Target) -> Iterator[dict[InstalledGdb, GdbProbe]]:
    """Install the target in a minimal image: the testbed's compilers would hide its dependencies."""
    with ExitStack() as stack:
        machine: Machine
        if target.platform:
            image = target.image(images.platform_image(target.platform, workspace.archive))
            machine = stack.enter_context(workspace.engine.container(images.ensure(workspace, image)))
            gdbs = target.install(machine, FOLDER, in_image=True).gdbs
        else:
            machine = LocalMachine()
            gdbs = target.install(machine, stack.enter_context(TemporaryDirectory()), in_image=False).gdbs
        yield {gdb: GdbProbe(machine, gdb.path, gdb.prefix, target.depends) for gdb in gdbs}


def _compare(a: _Side, b: _Side, transition: Transition | None) -> Diff:
    pairs = dict(pair(list(a.gdbs), list(b.gdbs)))
    lost_hardware = (a.report.gpu, b.report.gpu) == ("hardware", "emulated")
    differences = []
    with progress.step("measuring both"):
        for old, new in pairs.items():
            old_start, new_start = time_start_up([a.gdbs[old], b.gdbs[new]])
            before, after = a.measured(old, old_start), b.measured(new, new_start)
            differences.append(compare(before, after, transition, lost_hardware=lost_hardware))
    notes = sorted({Summary(side.report).gpu_caveat for side in (a, b)} - {""})
    if a.optimised != b.optimised:
        unoptimised = (b if a.optimised else a).target.name
        notes.append(
            f"size, memory and speed are not compared: {unoptimised} is built with -O0; use --profile release"
        )
    return Diff(
        judge(differences),
        differences,
        only_before=[_name(gdb) for gdb in a.gdbs if gdb not in pairs],
        only_after=[_name(gdb) for gdb in b.gdbs if gdb not in pairs.values()],
        gpu_before=a.report.gpu,
        gpu_after=b.report.gpu,
        notes=notes,
        transition=transition,
    )


def pair(
    before: Sequence[InstalledGdb], after: Sequence[InstalledGdb]
) -> list[tuple[InstalledGdb, InstalledGdb]]:
    """GDBs of the same name are compared; if there are none, the first of each target."""
    same_name = [(old, new) for old in before for new in after if _name(old) == _name(new)]
    return same_name or [(before[0], after[0])]


def _name(gdb: InstalledGdb) -> str:
    return gdb.label or PurePosixPath(gdb.path).name


def _resolve(workspace: Workspace, argument: str, other: str) -> Target:
    """The target that `argument` names, with the suite and the packages of `other` where possible."""
    words, expect = _words(argument), []
    if _is_suite(argument) and any(Path(file).name.startswith(f"{_MULTIARCH}_") for file in _files(other)):
        expect = ["gdb", _MULTIARCH]
    elif (
        _is_suite(other) and not _is_suite(argument) and names_packages(words) and not _names_suite(argument)
    ):
        words.append(other)
    target = resolve_target(words, workspace, expect)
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
