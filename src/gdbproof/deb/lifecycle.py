"""A package's life on a system that has Debian's own GDB: install, upgrade and purge, as checks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gdbproof.containers import images
from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.platform import Platform
from gdbproof.results import Check, Status
from gdbproof.support.debfile import Deb
from gdbproof.support.machine import Machine
from gdbproof.workspace import Workspace

_FOLDER = "/tmp/packages"
_APT = ("apt-get", "--yes", "--no-install-recommends", "-o", "Dpkg::Use-Pty=0")
_SYSTEM_PACKAGES = ("gdb", "gdbserver")
_NO_START = "the package did not install"
# Every run of apt changes these.
_BOOKKEEPING = ("/tmp", "/run", "/var/cache", "/var/log", "/var/lib/apt", "/var/lib/dpkg")
_LIST_FILES = [
    *("find", "/", "-xdev"),
    *(word for folder in _BOOKKEEPING for word in ("-path", folder, "-prune", "-o")),
    *("-type", "d", "-printf", r"%p/\n", "-o", "-printf", r"%p (%s bytes, time %Ts)\n"),
]
# No earlier release is at hand, so a copy stands in for one: a lower version, and a file since dropped.
_MAKE_OLDER = r"""
dpkg-deb --raw-extract "$1" older
sed --in-place 's/^Version: .*/&~older/' older/DEBIAN/control
install -D /dev/null "older$2"
dpkg-deb -Znone --build older older.deb
"""


class _Fault(Exception):
    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


@dataclass
class _System:
    machine: Machine
    log: Callable[[str], None]
    debs: Sequence[Deb]
    """The GDB's package comes first."""
    files_before: set[str] = field(default_factory=set)

    def run(self, argv: Sequence[str], failure: str) -> str:
        result = self.machine.run(argv, cwd=_FOLDER, watch=self.log)
        if not result.ok:
            raise _Fault(failure, result.output[-4000:])
        return result.output

    def files(self) -> set[str]:
        return set(self.machine.run(_LIST_FILES).output.splitlines())

    def install_and_start(self, failure: str) -> None:
        self.run([*_APT, "install", "--no-remove", *(f"./{deb.file_name}" for deb in self.debs)], failure)
        # Starting Python makes GDB write byte code, which a purge must remove too.
        self.run(
            [self.debs[0].package, "-nx", "-batch", "-ex", "python import gdb"], "its GDB does not start"
        )


def _install(system: _System) -> str:
    # Dependencies may stay after a purge, so they go in before the files are listed.
    if depends := system.debs[0].control.get("Depends"):
        system.run([*_APT, "satisfy", "--no-remove", depends], "apt cannot install its dependencies")
    system.files_before = system.files()
    system.install_and_start("apt cannot install it beside Debian's gdb and gdbserver")
    if changed := sorted(system.files_before - system.files()):
        raise _Fault(f"installing it changed {changed[0]}", "\n".join(changed))
    return "installs beside Debian's gdb and gdbserver, and changes no file of the system"


def _upgrade(system: _System) -> str:
    gdb, *others = system.debs
    dropped = f"/usr/share/{gdb.package}/dropped-in-the-next-version"
    system.run(["sh", "-ec", _MAKE_OLDER, "sh", gdb.file_name, dropped], "it cannot be repacked")
    removals = [f"{deb.package}-" for deb in others]
    system.run([*_APT, "install", "--allow-downgrades", "./older.deb", *removals], "it cannot be replaced")
    system.install_and_start("apt cannot upgrade to it")
    system.run(["test", "!", "-e", dropped], "the upgrade left a file of the older version")
    return "upgrades from a copy of itself that is marked as older"


def _purge(system: _System) -> str:
    system.run([*_APT, "purge", *(deb.package for deb in system.debs)], "apt cannot purge it")
    if differing := sorted(system.files() ^ system.files_before):
        raise _Fault(f"the purge did not restore the system: {differing[0]}", "\n".join(differing))
    return "leaves nothing behind"


def check_lifecycle(workspace: Workspace, debs: Sequence[Deb], suite: str) -> list[Check]:
    """`debs` starts with the GDB's package, which has a command of its own name."""
    image = images.derive(
        "packages", images.platform_image(Platform(suite), workspace.archive), packages=_SYSTEM_PACKAGES
    )
    tag = images.ensure(workspace, image)
    options = ContainerOptions(network=True, env={"DEBIAN_FRONTEND": "noninteractive"})
    checks: list[Check] = []
    with (
        workspace.engine.container(tag, options) as container,
        workspace.step("installing, upgrading and purging", "lifecycle") as log,
    ):
        container.put(_FOLDER, {deb.file_name: deb.path for deb in debs})
        if not container.run([*_APT, "update"], watch=log.write).ok:
            raise NotReady(
                "apt cannot reach the archive", hint="check the network, or --mirror", log=log.path
            )
        system = _System(container, log.write, debs)
        for name, stage in {"install": _install, "upgrade": _upgrade, "purge": _purge}.items():
            if checks and checks[0].status != "passed":
                checks.append(Check(id=f"package/{name}", level="binary", status="skipped", reason=_NO_START))
            else:
                checks.append(_judge(name, stage, system))
    return checks


def _judge(name: str, stage: Callable[[_System], str], system: _System) -> Check:
    started = time.monotonic()
    status: Status
    try:
        status, reason, detail = "passed", stage(system), ""
    except _Fault as fault:
        status, reason, detail = "failed", f"{system.debs[0].package}: {fault.reason}", fault.detail
    seconds = time.monotonic() - started
    return Check(
        id=f"package/{name}", level="binary", status=status, reason=reason, detail=detail, seconds=seconds
    )
