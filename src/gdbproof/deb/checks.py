"""The package checks: lintian; install, upgrade and purge in a minimal container; and reproducibility.

piuparts and reprotest do more, but need privileges: one mounts file systems, the other calls personality().
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from debian.deb822 import Deb822

from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.containers import images
from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.platform import Platform
from gdbproof.results import Check, Status
from gdbproof.support.debfile import Deb, outside_dependencies, read_changes
from gdbproof.support.files import sha256
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Machine
from gdbproof.workspace import Log, Workspace

_FOLDER = "/tmp/packages"
_APT = ("apt-get", "--yes", "--no-install-recommends", "-o", "Dpkg::Use-Pty=0")
_DEBIANS_GDB = ("gdb", "gdbserver")
# Every run of apt changes these.
_APT_STATE = ("/tmp", "/run", "/var/cache", "/var/log", "/var/lib/apt", "/var/lib/dpkg", "/etc/ld.so.cache")
_LIST_FILES = [
    *("find", "/", "-xdev"),
    *(word for folder in _APT_STATE for word in ("-path", folder, "-prune", "-o")),
    *("-type", "d", "-printf", r"%p/\n", "-o", "-printf", r"%p (%s bytes, time %Ts)\n"),
]
_MAKE_OLDER = r"""
dpkg-deb --raw-extract "$1" older
sed --in-place 's/^Version: .*/&~older/' older/DEBIAN/control
install -D /dev/null "older$2"
dpkg-deb -Znone --build older older.deb
"""
_LINTIAN = (
    *("lintian", "--allow-root", "--fail-on=none", "--display-info", "--tag-display-limit=0"),
    # A tree is UNRELEASED for as long as its maintainer works on it.
    "--suppress-tags=unreleased-changes",
)


class _Fault(Exception):
    """The packages fail the check."""

    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True)
class _System:
    machine: Machine
    log: Log
    debs: Sequence[Deb]
    private_gdb: Deb | None
    files_at_start: set[str]

    def run(self, argv: Sequence[str], failure: str) -> str:
        result = self.machine.run(argv, cwd=_FOLDER, watch=self.log.write)
        if result.ok:
            return result.output
        if "Failed to fetch" in result.output or lacks_disk_or_memory(result.output):
            hint = "the packages are not at fault: check the network, --mirror and the disk"
            raise NotReady(f"apt failed: {why_failed(result)}", hint=hint, log=self.log.path)
        raise _Fault(failure, result.output[-4000:])

    def install_and_start(self, failure: str) -> None:
        files = [f"./{deb.file_name}" for deb in self.debs]
        self.run([*_APT, "install", "--no-remove", "--allow-downgrades", "--reinstall", *files], failure)
        if self.private_gdb:
            # Starting Python makes GDB write byte code, which a purge must remove too.
            start = [self.private_gdb.package, "-nx", "-batch", "-ex", "python import gdb"]
            self.run(start, "its GDB does not start")
        elif any(deb.package == "gdb" for deb in self.debs):
            self.run(["env", "PYTHONDONTWRITEBYTECODE=1", "gdb", "--version"], "gdb does not start")


def _files(machine: Machine) -> set[str]:
    return set(machine.run(_LIST_FILES).output.splitlines())


def _install(system: _System) -> str:
    if not system.private_gdb:
        system.install_and_start("apt cannot install the packages")
        return "apt installs the packages on a minimal system"
    system.install_and_start("apt cannot install it beside Debian's gdb and gdbserver")
    if changed := sorted(system.files_at_start - _files(system.machine)):
        raise _Fault(f"installing it changed {changed[0]}", "\n".join(changed))
    return "installs beside Debian's gdb and gdbserver, and changes no file of the system"


def _purge(system: _System) -> str:
    system.run([*_APT, "purge", *(deb.package for deb in system.debs)], "apt cannot purge the packages")
    if differing := sorted(_files(system.machine) ^ system.files_at_start):
        raise _Fault(f"the purge did not restore the system: {differing[0]}", "\n".join(differing))
    return "leaves nothing behind"


def _upgrade(system: _System) -> str:
    system.run([*_APT, "update"], "apt cannot read the archive")
    in_archive = [deb.package for deb in system.debs if _is_in_archive(system.machine, deb.package)]
    if system.private_gdb or not in_archive:
        return _upgrade_from_a_copy(system)
    system.run([*_APT, "install", *in_archive], "apt cannot install the archive's packages")
    shown = "gdb" if "gdb" in in_archive else in_archive[0]
    version = system.machine.run(["dpkg-query", "--show", "--showformat=${Version}", shown]).output
    system.install_and_start(f"apt cannot upgrade from the archive's {shown} {version}")
    return f"replaces the archive's {shown} {version}"


def _is_in_archive(machine: Machine, package: str) -> bool:
    return "Packages" in machine.run(["apt-cache", "madison", package]).output


def _upgrade_from_a_copy(system: _System) -> str:
    """With no earlier version in the archive, upgrade from a repacked copy that has one more file."""
    deb = system.private_gdb or system.debs[0]
    dropped = f"/usr/share/{deb.package}/dropped-in-the-next-version"
    system.run(["sh", "-ec", _MAKE_OLDER, "sh", deb.file_name, dropped], "it cannot be repacked")
    others = [each.file_name for each in system.debs if each != deb]
    # The others may depend on the exact version of this one.
    system.run(
        ["dpkg", "--install", "--force-depends", "older.deb", *others], "its older copy does not install"
    )
    system.install_and_start("apt cannot upgrade to it")
    system.run(["test", "!", "-e", dropped], "the upgrade left a file of the older version")
    return "upgrades from a copy of itself that is marked as older"


def with_dependencies(
    workspace: Workspace, platform: Platform, image: images.Image, relations: Sequence[str]
) -> str:
    """The tag of `image`, upgraded and with these relations met, if apt can meet them."""
    image = images.upgraded(workspace, platform, image)
    bare = images.ensure(workspace, image)
    if not relations:
        return bare
    try:
        return images.ensure(workspace, images.derive("dependencies", image, relations=relations))
    except NotReady as error:
        if "Depends: " not in error.message:
            raise
        return bare  # Installing the packages fails in the same way, and that is the check's result.


def check_lifecycle(
    workspace: Workspace,
    debs: Sequence[Deb],
    platform: Platform,
    *,
    beside_debians_gdb: bool,
    install_only: bool = False,
) -> list[Check]:
    """With `beside_debians_gdb`, the first package has a GDB under its own name, and must replace nothing."""
    image = images.platform_image(platform, workspace.archive)
    if beside_debians_gdb:
        image = images.derive("packages", image, packages=_DEBIANS_GDB)
    # Dependencies may stay after a purge, so they go in before the files are listed.
    tag = with_dependencies(workspace, platform, image, outside_dependencies(debs))
    options = ContainerOptions(env={"DEBIAN_FRONTEND": "noninteractive"})
    title = "installing the packages" if install_only else "installing, purging and upgrading the packages"
    with (
        images.apt_container(workspace, tag, options) as container,
        workspace.step(title, "lifecycle") as log,
    ):
        container.put(_FOLDER, {deb.file_name: deb.path for deb in debs})
        system = _System(container, log, debs, debs[0] if beside_debians_gdb else None, _files(container))
        install = _judge("install", _install, system)
        if install_only:
            return [install]
        if install.status != "passed":
            return [
                install,
                *(skipped(name, "the packages did not install") for name in ("upgrade", "purge")),
            ]
        purge = _judge("purge", _purge, system)
        return [install, _judge("upgrade", _upgrade, system), purge]


def skipped(name: str, reason: str) -> Check:
    return _check(name, "skipped", reason)


def _check(name: str, status: Status, reason: str, detail: str = "", started: float | None = None) -> Check:
    seconds = time.monotonic() - started if started else 0
    return Check(
        id=f"package/{name}", level="package", status=status, reason=reason, detail=detail, seconds=seconds
    )


def _judge(name: str, stage: Callable[[_System], str], system: _System) -> Check:
    started = time.monotonic()
    try:
        return _check(name, "passed", stage(system), "", started)
    except _Fault as fault:
        return _check(name, "failed", fault.reason, fault.detail, started)


def check_lintian(workspace: Workspace, changes: Path, platform: Platform) -> Check:
    """Errors fail the check; warnings and notes are its detail."""
    started = time.monotonic()
    lines = _run_lintian(workspace, changes, platform).splitlines()
    counts = Counter(line[:2] for line in lines)
    errors = [line for line in lines if line.startswith("E:")]
    summary = f"errors: {len(errors)}, warnings: {counts['W:']}, notes: {counts['I:']}"
    reason = f"lintian rejects the package: {errors[0]} ({summary})" if errors else summary
    return _check("lintian", "failed" if errors else "passed", reason, "\n".join(lines), started)


def _run_lintian(workspace: Workspace, changes: Path, platform: Platform) -> str:
    """lintian takes minutes over GDB's source, so its output is cached."""
    base = images.platform_image(platform, workspace.archive)
    image = images.upgraded(workspace, platform, images.derive("packages", base, packages=["lintian"]))

    def run(folder: Path) -> None:
        tag = images.ensure(workspace, image)
        with (
            workspace.engine.container(tag) as container,
            workspace.step("running lintian", "lintian") as log,
        ):
            container.put("/packages", {path.name: path for path in [changes, *read_changes(changes)]})
            if not container.run([*_LINTIAN, "--", changes.name], cwd="/packages", watch=log.write).ok:
                raise NotReady("lintian could not read the packages", hint="see its log", log=log.path)
        (folder / "output").write_bytes(log.path.read_bytes())

    inputs = {
        "platform": platform.key,
        "changes": sha256(changes),
        "image": image.tag,
        "command": " ".join(_LINTIAN),
    }
    entry = workspace.cache.get("lintian", f"lintian's report on {changes.name}", inputs, run)
    return (entry / "output").read_text(encoding="utf-8")


def check_reproducible(first: Path, second: Path) -> Check:
    """Compare the files of two builds, except .buildinfo, which records where and when each ran."""
    builds = [read_changes(first), read_changes(second)]
    ours, theirs = (
        {file.name: sha256(file) for file in files if not _is_buildinfo(file)} for files in builds
    )
    differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
    circumstances = " and ".join(_circumstances(next(filter(_is_buildinfo, files))) for files in builds)
    if differing:
        reason = f"two builds differ in {', '.join(differing)}"
        detail = f"They were made {circumstances}. Compare them with:\ndiffoscope {first} {second}"
    else:
        reason = f"all {len(ours)} files are identical, built {circumstances}"
        detail = "\n".join(f"{digest}  {name}" for name, digest in ours.items())
    return _check("reproducible", "failed" if differing else "passed", reason, detail)


def _is_buildinfo(file: Path) -> bool:
    return file.suffix == ".buildinfo"


def _circumstances(buildinfo: Path) -> str:
    record = Deb822(buildinfo.read_bytes())
    return f"in {record['Build-Path']} on {record['Build-Date']}"
