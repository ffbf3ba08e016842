"""Packages in the output folder, which holds those of the last run or none."""

import glob
from collections.abc import Sequence
from pathlib import Path

from gdbproof.deb.source import SOURCE_CHANGES, read_source_package
from gdbproof.deb.tree import PackagingTree
from gdbproof.platform import Platform
from gdbproof.support.debfile import read_changes
from gdbproof.support.files import sha256
from gdbproof.support.outputs import Outputs
from gdbproof.workspace import Workspace

# Source packages are never removed: one may be the user's only copy, or this run's input.
_BINARIES = (".deb", ".buildinfo", ".changes")
_SUBFOLDERS = (".", "dbgapi", "packages")


def remove_packages(workspace: Workspace) -> None:
    """Remove an earlier run's, except this run's extra packages and an upload that the user has signed."""
    outputs = workspace.outputs
    inputs = [path.resolve() for path in workspace.archive.extra_packages]
    for folder in (outputs.folder / name for name in _SUBFOLDERS):
        files = {str(path.relative_to(outputs.folder)): path for path in folder.glob("*")}
        users = (
            path for name, path in files.items() if name.endswith(".changes") and not outputs.is_ours(name)
        )
        listed = {word for path in users if path.is_file() for word in path.read_bytes().split()}
        for name, path in files.items():
            is_input = any(map(path.resolve().is_relative_to, inputs))
            if name.endswith(_BINARIES) and not is_input and path.name.encode() not in listed:
                outputs.remove(glob.escape(name))


def check_room(outputs: Outputs, tree: PackagingTree, platform: Platform, subfolder: str = ".") -> None:
    """Refuse before the build, and not after it, if its main files would replace the user's."""
    version = str(tree.version).rpartition(":")[2]
    names = [f"{tree.name}_{version}.dsc", f"{tree.name}_{version}_{platform.cpu}.changes"]
    names += [f"{tree.name}_{version}{SOURCE_CHANGES}"]
    names += [f"{package}_{version}_{platform.cpu}.deb" for package in tree.binary_packages]
    outputs.check(*(str(Path(subfolder, name)) for name in names))


def deliver(outputs: Outputs, changes: Path, subfolder: str = ".", *, for_upload: bool = False) -> list[Path]:
    """Copy a build out of the cache, with its source package. Its .changes file comes first in the list."""
    files = read_changes(changes)
    for dsc in changes.parent.glob("*.dsc"):
        files += [] if dsc in files else [dsc, *read_source_package(dsc).tarballs.values()]
    files += changes.parent.glob(f"*{SOURCE_CHANGES}") if for_upload else []
    # The .changes files are copied last, so that they never list a file that is missing.
    *listed, last = copy_out(outputs, [*files, changes], subfolder)
    return [last, *listed]


def copy_out(outputs: Outputs, files: Sequence[Path], subfolder: str) -> list[Path]:
    """A file that is there already with the same content, such as the user's orig tarball, stays theirs."""
    copies = {str(Path(subfolder, file.name)): file for file in files}
    new = {name: file for name, file in copies.items() if not _is_copy(outputs.folder / name, file)}
    outputs.check(*new)
    for name, file in new.items():
        outputs.write(name, file)
    return [outputs.folder / name for name in copies]


def _is_copy(path: Path, original: Path) -> bool:
    return path.is_file() and sha256(path) == sha256(original)
