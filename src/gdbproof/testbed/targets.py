"""Targets: what can be installed in a testbed and verified. Debian packages are in `packages`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from msgspec import Struct

from gdbproof.build.artifact import TOP, Artifact
from gdbproof.containers import images
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.platform import Platform
from gdbproof.provenance import Provenance
from gdbproof.support.machine import Machine
from gdbproof.testbed import foreign
from gdbproof.workspace import Workspace


class InstalledGdb(Struct, frozen=True, kw_only=True):
    """One GDB in a testbed."""

    path: str
    gdbserver: str | None = None
    """Where its gdbserver should be. None if it does not come with one."""
    label: str = ""
    """Goes before the ids of its checks, if the run has several GDBs."""
    expected: bool = True
    """Whether it must have AMD GPU support. If not, only the host level is run on it."""
    prefix: str | None = None
    """The folder of a GDB that gdbproof built."""
    is_artifact: bool = False
    private_dbgapi: bool = False
    """It must load the amd-dbgapi under `prefix`, and not the system's."""
    info: GdbInfo = GdbInfo()
    """Filled in when the testbed is opened."""


@dataclass(frozen=True)
class Installation:
    gdbs: list[InstalledGdb]
    provenance: Provenance = field(default_factory=Provenance)
    """What is known only once the target is installed, such as the versions that apt chose."""


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    name: str
    platform: Platform | None
    """None for a GDB that is already where it will run."""
    provenance: Provenance
    depends: Sequence[str] = ()
    """The packages that it needs, if no package manager knows of them."""

    def image(self, parent: images.Image) -> images.Image:
        """`parent` with what the target needs to run."""
        return parent

    def make_image(self, workspace: Workspace, parent: images.Image) -> str:
        """Build that image unless the engine has it, and return its tag."""
        return images.ensure(workspace, self.image(parent))

    @abstractmethod
    def install(self, machine: Machine, folder: str, *, in_image: bool) -> Installation:
        """Make its GDBs ready to run, using `folder`. Unless `in_image`, the machine is this one."""


@dataclass(frozen=True, kw_only=True)
class ArtifactTarget(Target):
    platform: Platform
    artifact: Artifact

    @classmethod
    def of(cls, workspace: Workspace, artifact: Artifact) -> Self:
        needs = artifact.needs
        if workspace.arch not in (None, needs.cpu):
            problem = f"{artifact.path} is for {needs.cpu}, and --arch names {workspace.arch}"
            raise BadInput(problem, hint=f"pass --arch {needs.cpu}")
        return cls(
            name=artifact.provenance.recipe or needs.recipe,
            platform=workspace.platform(needs.suite)
            if workspace.arch
            else Platform(needs.suite, cpu=needs.cpu),
            provenance=artifact.provenance,
            depends=needs.depends,
            artifact=artifact,
        )

    def image(self, parent: images.Image) -> images.Image:
        if isinstance(parent, images.UserImage):  # It need not be Debian.
            return parent
        relations = self.artifact.needs.relations or self.artifact.needs.depends
        if self.platform.cross_from:
            return foreign.with_root(parent, self.platform, relations)
        return images.derive("dependencies", parent, relations=relations)

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> Installation:
        # Not the prefix that it was built for, so every run shows that it is relocatable.
        prefix = f"{folder}/{TOP}"
        machine.put(folder, {"artifact.tar.gz": self.artifact.path})
        unpacked = machine.run(["tar", "-xzf", "artifact.tar.gz", "--no-same-owner"], cwd=folder)
        if not unpacked.ok:
            raise NotReady(
                f"cannot unpack the artifact: {unpacked.output.strip()}", hint="check the testbed's disk"
            )
        path = f"{prefix}/bin/gdb"
        gdb = InstalledGdb(
            path=foreign.emulated(machine, folder, self.platform, path) if self.platform.cross_from else path,
            gdbserver=f"{prefix}/bin/gdbserver",
            prefix=prefix,
            is_artifact=True,
            private_dbgapi=bool(self.provenance.dbgapi and self.provenance.dbgapi.private),
        )
        return Installation([gdb])


@dataclass(frozen=True, kw_only=True)
class PathTarget(Target):
    """A GDB that is installed already, on this machine or in the user's image."""

    path: str

    @classmethod
    def of(cls, path: str) -> Self:
        return cls(name=Path(path).name, platform=None, provenance=Provenance(path=path), path=path)

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> Installation:
        if not machine.run(["test", "-x", self.path]).ok:
            raise BadInput(
                f"the testbed has no program {self.path}", hint="give the GDB's full path in that image"
            )
        gdbserver = str(Path(self.path).with_name("gdbserver"))
        has_gdbserver = machine.run(["test", "-x", gdbserver]).ok
        return Installation([InstalledGdb(path=self.path, gdbserver=gdbserver if has_gdbserver else None)])


def target_name(arguments: Sequence[str]) -> str:
    """The NAME of out/NAME, known before the target is read, since a corrupt one gets a report too."""
    name = Path(arguments[0]).name.replace(":", "-")
    name = re.sub(r"(_[^_]*_[^_]*)?\.(deb|changes)$|\.tar\.gz$|\.toml$", "", name)
    return name.strip(".")[:100] or "gdb"
