"""Debian packages as a target: .deb files, a .changes file, or a suite's own gdb."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any

from gdbproof.containers import images
from gdbproof.errors import BadInput, ExitCode, GdbproofError, NotReady, suggest
from gdbproof.platform import Platform
from gdbproof.support.changesfile import distribution_of, read_changes
from gdbproof.support.debfile import Deb, read_deb
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine
from gdbproof.testbed import unpacked
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.targets import Installation, InstalledGdb, Target, target_name
from gdbproof.workspace import Workspace

SUITES_GDBS = ("gdb", "gdb-multiarch")
_GDB_PROGRAM = re.compile(r"(roc)?gdb(-.+)?|.+-gdb")
_PACKAGES_FAULT = re.compile(r"Depends: |Conflicts: |Breaks: |dpkg returned an error code")


class Uninstallable(GdbproofError):
    """The packages are at fault, so this is a verdict on them."""

    exit_code = ExitCode.FAILED


@dataclass(frozen=True, kw_only=True)
class DebsTarget(Target):
    platform: Platform
    debs: Sequence[Deb]
    gdbs: list[InstalledGdb]

    def image(self, parent: images.Image) -> images.Image:
        return images.derive("debs", parent, files={f"debs/{deb.file_name}": deb.path for deb in self.debs})

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> Installation:
        if in_image:
            return Installation(self.gdbs)
        return Installation(unpacked.unpack(machine, folder, self.debs, self.gdbs, self.platform))


@dataclass(frozen=True, kw_only=True)
class SuiteTarget(Target):
    """The gdb that a suite has in the archive."""

    platform: Platform
    expect: Sequence[str]

    @property
    def _programs(self) -> dict[str, str]:
        return {name: f"/usr/bin/{name}" for name in SUITES_GDBS if name in ("gdb", *self.expect)}

    @property
    def _packages(self) -> list[str]:
        return [*self._programs, "gdbserver"]

    def image(self, parent: images.Image) -> images.Image:
        return images.derive("suite-gdb", parent, packages=self._packages, today=date.today())

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> Installation:
        gdbs = _installed_gdbs(self._programs, ["/usr/bin/gdbserver"], self.expect)
        if in_image:
            listing = machine.run(["dpkg-query", "--show", *self._packages]).output
            versions = [line.partition("\t")[::2] for line in listing.splitlines()]
        else:
            debs = unpacked.download(machine, folder, self._packages, self.platform.suite)
            gdbs = unpacked.unpack(machine, folder, debs, gdbs, self.platform)
            versions = [(deb.package, deb.version) for deb in debs]
        return Installation(
            gdbs, {"debs": [{"name": name, "version": version} for name, version in versions]}
        )


def packages_target(arguments: Sequence[str], workspace: Workspace, options: VerifyOptions) -> Target:
    """apt:SUITE alone is that suite's gdb; beside files, it names the suite that they are installed on."""
    suites = [each.removeprefix("apt:") for each in arguments if each.startswith("apt:")]
    files = [each for each in arguments if not each.startswith("apt:")]
    if len(suites) > 1:
        raise BadInput("only one suite can be verified at a time", hint="name one apt:SUITE")
    platform = Platform(suites[0] if suites else _suite_of([Path(file) for file in files]))
    debs = _read_debs([Path(file) for file in files], platform)
    base = images.platform_image(platform, workspace.archive)
    provenance: dict[str, Any] = {"suite": platform.suite}
    if not files:
        check_expectations(options.expect, SUITES_GDBS)
        return SuiteTarget(
            name=target_name(arguments), platform=platform, provenance=provenance, expect=options.expect
        )
    programs = {deb.package: deb.programs() for deb in debs}
    paths = {package: gdb for package, each in programs.items() if (gdb := _gdb_among(each))}
    if not paths:
        raise BadInput(
            f"there is no GDB in {', '.join(files)}",
            hint="name the package that has the gdb program too; libraries and debug symbols may go with it",
        )
    check_expectations(options.expect, list(paths))
    gdbs = _installed_gdbs(paths, [path for each in programs.values() for path in each], options.expect)
    # *.deb may well start with debug symbols or a library, and the verdict is not theirs.
    with_gdb = {deb.path for deb in debs if deb.package in paths}
    is_judged = files[0].endswith(".changes") or Path(files[0]) in with_gdb
    name = target_name(files) if is_judged else gdbs[0].label or next(iter(paths))
    provenance["debs"] = [
        {"name": deb.package, "version": deb.version, "sha256": sha256(deb.path)} for deb in debs
    ]
    target = DebsTarget(name=name, platform=platform, provenance=provenance, debs=debs, gdbs=gdbs)
    if not options.testbed:
        _require_installable(workspace, target, base)
    return target


def _read_debs(files: Sequence[Path], platform: Platform) -> list[Deb]:
    """The packages to install. Debug symbols are read, but no check needs them."""
    paths = []
    for file in files:
        if file.suffix == ".changes":
            paths += [listed for listed in read_changes(file) if listed.suffix == ".deb"]
        elif file.suffix in (".deb", ".ddeb"):
            paths.append(file)
        else:
            raise BadInput(
                f"{file} cannot be verified with packages", hint="name .deb or .changes files only"
            )
    debs: dict[str, Deb] = {}
    for deb in map(read_deb, paths):
        if deb.architecture not in (platform.cpu, "all"):
            raise BadInput(
                f"{deb.path} is for the architecture {deb.architecture}, and the testbed is {platform.cpu}",
                hint=f"name the {platform.cpu} build of {deb.package}",
            )
        other = debs.setdefault(deb.package, deb)
        if other.path != deb.path and sha256(other.path) != sha256(deb.path):
            raise BadInput(
                f"{other.path} and {deb.path} are both the package {deb.package}", hint="name one of them"
            )
    return [deb for _, deb in sorted(debs.items()) if not deb.is_debug_symbols]


def _suite_of(files: Sequence[Path]) -> str:
    named = (distribution_of(file) for file in files if file.suffix == ".changes")
    suite = next((name for name in named if name not in ("", "UNRELEASED")), Platform().suite)
    return "sid" if suite == "unstable" else suite


def _gdb_among(programs: Sequence[str]) -> str | None:
    candidates = (path for path in programs if _GDB_PROGRAM.fullmatch(PurePosixPath(path).name))
    return min(candidates, key=len, default=None)


def check_expectations(expect: Sequence[str], packages: Sequence[str]) -> None:
    for name in expect:
        if name not in packages:
            raise BadInput(f"--expect {name}: no such package has a GDB here", hint=suggest(name, packages))


def _installed_gdbs(
    paths: dict[str, str], programs: Sequence[str], expect: Sequence[str]
) -> list[InstalledGdb]:
    """One for each package's GDB, the expected ones first. With no --expect, all are expected."""
    gdbs = []
    for package, gdb in paths.items():
        gdbserver = str(PurePosixPath(gdb).with_name("gdbserver"))
        private_prefix = f"/usr/lib/{package}"
        gdbs.append(
            InstalledGdb(
                path=gdb,
                gdbserver=gdbserver if gdbserver in programs else None,
                label=package if len(paths) > 1 else "",
                expected=package in expect or not expect,
                prefix=private_prefix if gdb == f"{private_prefix}/bin/gdb" else None,
            )
        )
    return sorted(gdbs, key=lambda installed_gdb: not installed_gdb.expected)


def _require_installable(workspace: Workspace, target: DebsTarget, base: images.Image) -> None:
    images.ensure(workspace, base)
    try:
        images.ensure(workspace, target.image(base))
    except NotReady as error:
        log = error.log.read_text(errors="replace") if error.log else ""
        if not _PACKAGES_FAULT.search(error.message) or "No space left" in log:
            raise
        raise Uninstallable(
            f"apt cannot install the packages on {target.platform.suite}:\n"
            + error.message.partition("\n")[2],
            hint="add the .deb files that they need, or apt:SUITE if they were built for another suite",
            log=error.log,
        ) from error
