"""From a command's arguments to the target that they name."""

import os
from collections.abc import Sequence
from pathlib import Path

from gdbproof.build.artifact import Artifact
from gdbproof.build.builder import last_artifact
from gdbproof.errors import BadInput, suggest
from gdbproof.recipe import recipe_names
from gdbproof.testbed.options import LOCAL_TESTBED, VerifyOptions
from gdbproof.testbed.packages import packages_target
from gdbproof.testbed.targets import ArtifactTarget, PathTarget, Target
from gdbproof.workspace import Workspace


def names_packages(arguments: Sequence[str]) -> bool:
    return any(each.startswith("apt:") or each.endswith((".deb", ".changes")) for each in arguments)


def resolve_target(arguments: Sequence[str], workspace: Workspace, options: VerifyOptions) -> Target:
    if names_packages(arguments):
        return packages_target(arguments, workspace, options)
    if len(arguments) > 1:
        raise BadInput("only .deb files can be verified together", hint="name one target")
    if options.expect:
        raise BadInput("--expect names packages, and this target has none", hint="leave --expect out")
    (argument,) = arguments
    path = Path(argument)
    if argument in recipe_names() or argument.endswith(".toml"):
        return ArtifactTarget.of(last_artifact(workspace.cache, argument))
    if argument.endswith((".gz", ".tgz", ".tar", ".xz")):
        return ArtifactTarget.of(Artifact.read(path))
    if options.testbed not in (None, LOCAL_TESTBED) and path.is_absolute():
        return PathTarget.of(argument)
    if os.path.isfile(path) and os.access(path, os.X_OK):  # noqa: PTH113  (Path raises on an overlong name.)
        return PathTarget.of(str(path.absolute()))
    kinds = "a recipe, an artifact, .deb files, a .changes file, apt:SUITE or the path of a GDB"
    if os.path.lexists(path):
        raise BadInput(f"{argument} is not something that can be verified", hint=f"name {kinds}")
    hint = f"name {kinds}" if "/" in argument else f"{suggest(argument, recipe_names())} A target is {kinds}"
    raise BadInput(f'there is no recipe or file "{argument}"', hint=hint)
