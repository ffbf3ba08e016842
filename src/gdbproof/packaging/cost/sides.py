"""From the two arguments to two targets that can be compared."""

import os
from dataclasses import replace
from pathlib import Path

from gdbproof.changesfile import distribution_of, read_changes
from gdbproof.recipe import recipe_names
from gdbproof.verify.options import VerifyOptions
from gdbproof.verify.targets import Target, names_packages, resolve_target, target_name
from gdbproof.workspace import Workspace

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
        target.name = target_name([argument])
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
