"""From a command's arguments to the target that they name."""

import os
from collections.abc import Sequence
from pathlib import Path

from gdbproof.build.artifact import Artifact
from gdbproof.build.builder import last_artifact
from gdbproof.errors import BadInput, suggest
from gdbproof.recipe import recipe_names
from gdbproof.testbed.packages import DEFAULT_SUITE, packages_target
from gdbproof.testbed.targets import ArtifactTarget, PathTarget, Target
from gdbproof.workspace import Workspace

_TARBALLS = (".gz", ".tgz", ".tar", ".xz")


def names_packages(arguments: Sequence[str]) -> bool:
    return any(each.startswith("apt:") or each.endswith((".deb", ".changes")) for each in arguments)


def resolve_target(arguments: Sequence[str], workspace: Workspace, expect: Sequence[str] = ()) -> Target:
    """`check_target` has accepted the arguments. `expect` names the packages that must have the feature."""
    argument = arguments[0]
    if workspace.arch:
        workspace.platform(DEFAULT_SUITE).require_rocm()
    if names_packages(arguments):
        return packages_target(workspace, arguments, expect)
    if _names_recipe(argument):
        return ArtifactTarget.of(workspace, last_artifact(workspace, argument))
    if argument.endswith(_TARBALLS):
        return ArtifactTarget.of(workspace, Artifact.read(Path(argument)))
    if workspace.arch:
        raise BadInput("--arch cannot change the CPU of a GDB that is installed", hint="leave --arch out")
    return PathTarget.of(str(Path(argument).absolute()))


def check_target(arguments: Sequence[str], expect: Sequence[str] = (), *, in_image: bool = False) -> None:
    """Refuse arguments that name no target. With `in_image`, a GDB's path is one in the user's image."""
    if names_packages(arguments):
        return
    if len(arguments) > 1:
        raise BadInput("only .deb files can be verified together", hint="name one target")
    if expect:
        raise BadInput("--expect names packages, and this target has none", hint="leave --expect out")
    (argument,) = arguments
    is_program = os.path.isfile(argument) and os.access(argument, os.X_OK)  # noqa: PTH113  (Overlong names.)
    if _names_recipe(argument) or argument.endswith(_TARBALLS) or is_program:
        return
    if in_image and argument.startswith("/"):
        return
    kinds = "a recipe, an artifact, .deb files, a .changes file, apt:SUITE or the path of a GDB"
    if os.path.lexists(argument):
        raise BadInput(f"{argument} is not something that can be verified", hint=f"name {kinds}")
    hint = (
        f"name {kinds}" if "/" in argument else f"{suggest(argument, recipe_names())} (a target is {kinds})"
    )
    raise BadInput(f'there is no recipe or file "{argument}"', hint=hint)


def _names_recipe(argument: str) -> bool:
    return argument in recipe_names() or argument.endswith(".toml")
