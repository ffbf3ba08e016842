"""What can be verified: a recipe's last build, an artifact, Debian packages, or a GDB that is installed."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct

from gdbproof import images
from gdbproof.build import history
from gdbproof.build.artifact import TOP, Artifact
from gdbproof.build.run import cached_artifact
from gdbproof.errors import BadInput, NotReady, suggest
from gdbproof.machine import Machine
from gdbproof.recipe import load_recipe, recipe_names
from gdbproof.verify.options import HOST_TESTBED, VerifyOptions
from gdbproof.workspace import Workspace


class Subject(Struct, frozen=True, kw_only=True):
    """One GDB in a testbed."""

    gdb: str
    gdbserver: str | None = None
    """Where its gdbserver belongs; None if it does not claim to have one."""
    label: str = ""
    """Tells its checks from another GDB's in the same run."""
    expected: bool = True
    """Whether it must have AMD GPU support. One that need not gets the host level alone."""
    prefix: str | None = None
    """The folder of a GDB that gdbproof built."""
    banner: str = ""
    """The first line of `gdb --version`; the testbed fills it in."""


class Target(ABC):
    name: str
    suite: str | None
    """The suite that it runs on; None for a GDB that is already where it will run."""
    provenance: dict[str, Any]

    def image(self, parent: images.Image) -> images.Image:
        """`parent` with what the target needs to run."""
        return parent

    @abstractmethod
    def install(self, machine: Machine, folder: str, *, in_image: bool) -> list[Subject]:
        """Make its GDBs ready; `folder` is free for that. Unless `in_image`, the machine is this one."""


@dataclass
class ArtifactTarget(Target):
    artifact: Artifact

    def __post_init__(self) -> None:
        self.provenance = self.artifact.provenance
        self.name = self.provenance["recipe"]
        self.suite = self.artifact.needs.suite

    def image(self, parent: images.Image) -> images.Image:
        if isinstance(parent, images.UserImage):  # It need not be Debian.
            return parent
        return images.derive("packages", parent, packages=self.artifact.needs.depends)

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> list[Subject]:
        # Not the prefix that it was built for, so every run shows that it is relocatable.
        prefix = f"{folder}/{TOP}"
        machine.put(folder, {"artifact.tar.gz": self.artifact.path})
        unpacked = machine.run(["tar", "-xzf", "artifact.tar.gz", "--no-same-owner"], cwd=folder)
        if not unpacked.ok:
            raise NotReady(
                f"cannot unpack the artifact: {unpacked.output.strip()}", hint="check the testbed's disk"
            )
        return [Subject(gdb=f"{prefix}/bin/gdb", gdbserver=f"{prefix}/bin/gdbserver", prefix=prefix)]


@dataclass
class InstalledTarget(Target):
    path: str

    def __post_init__(self) -> None:
        self.name = Path(self.path).name
        self.suite = None
        self.provenance = {"path": self.path}

    def install(self, machine: Machine, folder: str, *, in_image: bool) -> list[Subject]:
        if not machine.run(["test", "-x", self.path]).ok:
            raise BadInput(
                f"the testbed has no program {self.path}", hint="give the GDB's full path in that image"
            )
        gdbserver = str(Path(self.path).with_name("gdbserver"))
        return [
            Subject(gdb=self.path, gdbserver=gdbserver if machine.run(["test", "-x", gdbserver]).ok else None)
        ]


def names_packages(arguments: Sequence[str]) -> bool:
    return any(each.startswith("apt:") or each.endswith((".deb", ".changes")) for each in arguments)


def target_name(arguments: Sequence[str]) -> str:
    """The NAME of out/NAME, known before the target is read: bad input too must replace the old report."""
    name = Path(arguments[0]).name.replace(":", "-")
    name = re.sub(r"(_[^_]*_[^_]*)?\.(deb|changes)$|\.tar\.gz$|\.toml$", "", name)
    return name.strip(".")[:100] or "gdb"


def resolve_target(arguments: Sequence[str], workspace: Workspace, options: VerifyOptions) -> Target:
    if names_packages(arguments):
        from gdbproof.verify.packages import packages_target

        return packages_target(arguments, workspace, options)
    if len(arguments) > 1:
        raise BadInput("only .deb files can be verified together", hint="name one target")
    if options.expect:
        raise BadInput("--expect names packages, and this target has none", hint="leave --expect out")
    (argument,) = arguments
    path = Path(argument)
    if argument in recipe_names() or argument.endswith(".toml"):
        return ArtifactTarget(_last_artifact(workspace, argument))
    if argument.endswith((".gz", ".tgz", ".tar", ".xz")):
        return ArtifactTarget(Artifact.read(path))
    if options.testbed not in (None, HOST_TESTBED) and path.is_absolute():
        return InstalledTarget(argument)
    if os.path.isfile(path) and os.access(path, os.X_OK):  # noqa: PTH113  (Path raises on an overlong name.)
        return InstalledTarget(str(path.absolute()))
    kinds = "a recipe, an artifact, .deb files, a .changes file, apt:SUITE or the path of a GDB"
    if os.path.lexists(path):
        raise BadInput(f"{argument} is not something that can be verified", hint=f"name {kinds}")
    hint = f"name {kinds}" if "/" in argument else f"{suggest(argument, recipe_names())} A target is {kinds}"
    raise BadInput(f'there is no recipe or file "{argument}"', hint=hint)


def _last_artifact(workspace: Workspace, argument: str) -> Artifact:
    name = load_recipe(argument).name
    last = history.last_build(workspace.cache, name)
    if last and (artifact := cached_artifact(workspace.cache, last.inputs, name)):
        return artifact
    why = "its last build failed, or has left the cache" if last else "it has not been built"
    raise BadInput(f"there is no {name} to verify: {why}", hint=f"run `gdbproof build {argument}`")
