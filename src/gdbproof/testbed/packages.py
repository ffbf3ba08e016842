"""Debian packages as a target: .deb files, a .changes file, or a suite's own gdb."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PurePosixPath

import msgspec

from gdbproof.cache import digest
from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.containers import images
from gdbproof.engine.inventory import Edition
from gdbproof.errors import BadInput, ExitCode, GdbproofError, NotReady, suggest
from gdbproof.platform import Platform
from gdbproof.provenance import DebRecord, Provenance
from gdbproof.support.debfile import Deb, distribution_of, outside_dependencies, read_changes, read_deb
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine
from gdbproof.testbed import foreign, unpacked
from gdbproof.testbed.targets import Installation, InstalledGdb, Target, target_name
from gdbproof.workspace import Workspace

DEFAULT_SUITE = "trixie"
"""For packages that name none."""
ARCHIVE_GDBS = ("gdb", "gdb-multiarch")
_GDB_PROGRAM = re.compile(r"(roc)?gdb(-.+)?|.+-gdb")
_UNPACK = 'dpkg-deb --fsys-tarfile "$0" | tar --extract --keep-directory-symlink --directory="$1"'
# What apt and dpkg say when the packages are at fault, and not the network or the disk.
_PACKAGES_FAULT = re.compile(
    r"unmet dependencies|Unable to (correct problems|satisfy dependencies)|need to be removed"
    r"|[Ee]ssential .*packages|dpkg returned an error code|Errors were encountered while processing"
)


class Uninstallable(GdbproofError):
    """The packages are at fault, so this is a verdict on them."""

    exit_code = ExitCode.FAILED


@dataclass(frozen=True, kw_only=True)
class PackagesTarget(Target):
    workspace: Workspace
    platform: Platform
    gdbs: list[InstalledGdb]
    from_archive: Sequence[str] = ()
    """The names of packages to take from the suite."""
    debs: Sequence[Deb] = ()
    """The user's files, which are installed after those."""

    def image(self, parent: images.Image) -> images.Image:
        # In a user's image, the packages may replace another GDB. In ours, a removal would lose a compiler.
        is_users = isinstance(parent, images.UserImage)
        parent = images.upgraded(self.workspace, self.platform, parent)
        if self.platform.cross_from:
            return foreign.with_root(
                parent, self.platform, [*self.from_archive, *outside_dependencies(self.debs)]
            )
        if self.from_archive:
            parent = images.derive("suite-gdb", parent, packages=self.from_archive, today=date.today())
        if not self.debs:
            return parent
        if not is_users and (relations := outside_dependencies(self.debs)):
            parent = images.derive("dependencies", parent, relations=relations)
        files = {f"debs/{deb.file_name}": deb.path for deb in self.debs}
        image = images.derive("debs", parent, files=files, is_users_image=is_users)
        if is_users:
            return image
        # Each build of these packages replaces the last one's image, or one more patch would fill the disk.
        series = digest({"parent": parent.tag, "packages": " ".join(deb.package for deb in self.debs)})
        return replace(image, edition=Edition(series, image.tag.rpartition(":")[2]))

    def make_image(self, workspace: Workspace, parent: images.Image) -> str:
        images.ensure(workspace, images.upgraded(workspace, self.platform, parent))
        try:
            return images.ensure(workspace, self.image(parent))
        except NotReady as error:
            log = error.log.read_text(errors="replace") if error.log else ""
            if not (self.debs and _PACKAGES_FAULT.search(log)) or lacks_disk_or_memory(log):
                raise
            complaint = error.message.partition("\n")[2]
            minimal = images.platform_image(self.platform, workspace.archive)
            if parent.tag != minimal.tag and not isinstance(parent, images.UserImage):
                self.make_image(workspace, minimal)  # Raises if the packages themselves are at fault.
                raise NotReady(
                    f"the packages install, but not beside the testbed's own compilers:\n{complaint}",
                    hint="add the -dev packages of the same sources; or, if another suite has them, use "
                    "`gdbproof diff TARGET --pin-packages SUITE=src:NAME`",
                    log=error.log,
                ) from error
            raise Uninstallable(
                f"apt cannot install the packages on {self.platform.suite}:\n{complaint}",
                hint="add the .deb files that they need, or apt:SUITE if they were built for another suite",
                log=error.log,
            ) from error

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> Installation:
        gdbs, versions = self.gdbs, []
        if not in_image:
            fetched = unpacked.download(machine, folder, self.from_archive, self.platform.suite)
            gdbs = unpacked.unpack(machine, folder, [*fetched, *self.debs], gdbs, self.platform)
            versions = [(deb.package, deb.version) for deb in fetched]
        elif self.platform.cross_from:
            gdbs = self._unpack_in_foreign_root(machine, folder)
            in_root = foreign.versions_in_root(machine)
            versions = [(name, in_root[name]) for name in self.from_archive]
        elif self.from_archive:
            listing = machine.run(["dpkg-query", "--show", *self.from_archive]).output
            versions = [line.partition("\t")[::2] for line in listing.splitlines()]
        from_archive = [DebRecord(name, version) for name, version in versions]
        return Installation(gdbs, Provenance(debs=(*from_archive, *(self.provenance.debs or ()))))

    def _unpack_in_foreign_root(self, machine: Machine, folder: str) -> list[InstalledGdb]:
        machine.put(folder, {deb.file_name: deb.path for deb in self.debs})
        for deb in self.debs:
            if not (result := machine.run(["sh", "-c", _UNPACK, deb.file_name, foreign.ROOT], cwd=folder)).ok:
                problem = f"cannot unpack {deb.path}: {result.output.strip()[:300]}"
                raise NotReady(problem, hint="check the package, and the testbed's disk")
        return [
            msgspec.structs.replace(
                gdb,
                path=foreign.emulated(machine, folder, self.platform, foreign.ROOT + gdb.path),
                prefix=gdb.prefix and foreign.ROOT + gdb.prefix,
            )
            for gdb in self.gdbs
        ]


def packages_target(
    workspace: Workspace, arguments: Sequence[str], expect: Sequence[str] = ()
) -> PackagesTarget:
    """apt:SUITE names the suite to install on. If no file has a GDB, that suite's gdb is judged."""
    suites = [each.removeprefix("apt:") for each in arguments if each.startswith("apt:")]
    files = [Path(each) for each in arguments if not each.startswith("apt:")]
    if len(suites) > 1:
        raise BadInput("only one suite can be verified at a time", hint="name one apt:SUITE")
    platform = workspace.platform(suites[0] if suites else _suite_of(files))
    debs = _read_debs(files, platform)
    target = target_of_debs(workspace, target_name(arguments), debs, platform, expect)
    if target.from_archive and not suites:
        raise BadInput(
            f"there is no GDB in {', '.join(map(str, files))}",
            hint="name the package that has the gdb program too, or add apt:SUITE to use that suite's gdb",
        )
    if target.from_archive:
        return target
    # *.deb may well start with debug symbols or a library, and the report is named after a GDB.
    with_gdb = [deb for deb in debs if _gdb_among(deb.programs)]
    if files[0].suffix == ".changes" or files[0] in (deb.path for deb in with_gdb):
        return replace(target, name=target_name([str(files[0])]))
    return replace(target, name=target.gdbs[0].label or with_gdb[0].package)


def target_of_debs(
    workspace: Workspace, name: str, debs: Sequence[Deb], platform: Platform, expect: Sequence[str]
) -> PackagesTarget:
    """If none of the packages has a GDB, the suite's gdb is installed with them."""
    programs = {deb.package: deb.programs for deb in debs}
    gdb_paths = {package: path for package, paths in programs.items() if (path := _gdb_among(paths))}
    check_expectations(expect, list(gdb_paths) or ARCHIVE_GDBS)
    from_archive = []
    if not gdb_paths:
        gdb_paths = {each: f"/usr/bin/{each}" for each in ARCHIVE_GDBS if each in ("gdb", *expect)}
        from_archive = [each for each in (*gdb_paths, "gdbserver") if each not in programs]
        programs = {"gdbserver": ["/usr/bin/gdbserver"]} | programs
    listing = tuple(DebRecord(deb.package, deb.version, sha256(deb.path)) for deb in debs)
    return PackagesTarget(
        name=name,
        workspace=workspace,
        platform=platform,
        provenance=Provenance(suite=platform.suite, cpu=platform.cpu, debs=listing),
        gdbs=_installed_gdbs(gdb_paths, [path for paths in programs.values() for path in paths], expect),
        from_archive=from_archive,
        debs=debs,
    )


def check_expectations(expect: Sequence[str], packages: Sequence[str]) -> None:
    for name in expect:
        if name not in packages:
            raise BadInput(f"--expect {name}: no such package has a GDB here", hint=suggest(name, packages))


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
                hint=f"name the {platform.cpu} build of {deb.package}, or pass --arch {deb.architecture}",
            )
        other = debs.setdefault(deb.package, deb)
        if other.path != deb.path and sha256(other.path) != sha256(deb.path):
            raise BadInput(
                f"{other.path} and {deb.path} are both the package {deb.package}", hint="name one of them"
            )
    return [deb for _, deb in sorted(debs.items()) if not deb.is_debug_symbols]


def _suite_of(files: Sequence[Path]) -> str:
    named = (distribution_of(file) for file in files if file.suffix == ".changes")
    suite = next((name for name in named if name not in ("", "UNRELEASED")), DEFAULT_SUITE)
    return "sid" if suite == "unstable" else suite


def _gdb_among(programs: Sequence[str]) -> str | None:
    candidates = (path for path in programs if _GDB_PROGRAM.fullmatch(PurePosixPath(path).name))
    return min(candidates, key=len, default=None)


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
    return sorted(gdbs, key=lambda gdb: not gdb.expected)
