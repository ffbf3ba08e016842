"""Finding a packaging tree's orig tarballs: beside it, in pristine-tar, or in the archive."""

import re
import tempfile
from pathlib import Path

from debian.debian_support import Version

from gdbproof import sources
from gdbproof.deb.suite import open_suite
from gdbproof.deb.tree import PackagingTree
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.recipe import DebianOrigin, load_recipe, recipe_names
from gdbproof.support import localtools, progress
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Workspace

_KIND = "orig"
Tarballs = dict[str, Path]
"""By Debian's names: NAME_VERSION.orig.tar.xz, NAME_VERSION.orig-PART.tar.gz, and their signatures."""


def find_orig(workspace: Workspace, tree: PackagingTree, platform: Platform) -> Tarballs:
    if tree.is_native:
        return {}
    stem = f"{tree.name}_{tree.version.upstream_version}.orig"
    found = (
        _in_folder(tree.folder.parent, stem)
        or _in_pristine_tar(workspace, tree, stem)
        or _pinned_by_a_recipe(workspace, stem, platform)
        or _in_suite(workspace, tree, stem, platform)
    )
    if not found:
        raise BadInput(
            f"there is no orig tarball {stem}.tar.* in {tree.folder.parent}, in pristine-tar or in "
            f"{platform.suite}",
            hint="put it beside the tree (uscan and origtargz fetch it), or name its suite with --suite",
        )
    return found


def _is_orig(name: str, stem: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(stem)}(-[A-Za-z0-9-]+)?\.tar\.(gz|bz2|xz|lzma)(\.asc)?", name))


def _in_folder(folder: Path, stem: str) -> Tarballs:
    found = {path.name: path for path in sorted(folder.glob(f"{stem}*")) if _is_orig(path.name, stem)}
    has_main = any(name.startswith(f"{stem}.tar.") and not name.endswith(".asc") for name in found)
    return {name: path for name, path in found.items() if path.is_file()} if has_main else {}


def _in_pristine_tar(workspace: Workspace, tree: PackagingTree, stem: str) -> Tarballs:
    if not (tree.folder / ".git").exists():
        return {}

    def git(*arguments: str) -> list[str]:
        result = LocalMachine().run(["git", *arguments], cwd=str(tree.folder))
        return result.output.splitlines() if result.ok else []

    branches = git(
        "for-each-ref", "--format=%(refname)", "refs/heads/pristine-tar", "refs/remotes/*/pristine-tar"
    )
    listing = git("ls-tree", branches[0]) if branches else []
    deltas = {
        line.partition("\t")[2].removesuffix(".delta"): line for line in listing if line.endswith(".delta")
    }
    wanted = {name: line for name, line in deltas.items() if _is_orig(name, stem)}

    def check_out(entry: Path) -> None:
        localtools.require({"pristine-tar": "pristine-tar"}, "to recreate the orig tarball")
        for name in wanted:
            with progress.step(f"recreating {name} with pristine-tar"):
                argv = ["pristine-tar", "checkout", str(entry / name)]
                result = LocalMachine().run(argv, cwd=str(tree.folder))
            if not result.ok:
                raise BadInput(
                    f"pristine-tar cannot recreate the orig tarball {name}: {why_failed(result)}",
                    hint="fetch the upstream branch too, or put the tarball beside the tree",
                )

    return _in_folder(workspace.cache.get(_KIND, stem, wanted, check_out), stem) if wanted else {}


def _pinned_by_a_recipe(workspace: Workspace, stem: str, platform: Platform) -> Tarballs:
    """A recipe knows the checksum of a tarball in Debian's pool, whichever suite it belongs to."""
    for origin in (each for name in recipe_names() for each in load_recipe(name).origins):
        if isinstance(origin, DebianOrigin) and _is_orig(name := Path(origin.path).name, stem):
            try:
                return {name: sources.from_origins(workspace, name, [origin], platform.suite).tarball}
            except NotReady:  # It has left the pool.
                break
    return {}


def _in_suite(workspace: Workspace, tree: PackagingTree, stem: str, platform: Platform) -> Tarballs:
    inputs = {"platform": platform.key, "stem": stem}
    if cached := workspace.cache.find(_KIND, inputs):
        return _in_folder(cached, stem)
    with open_suite(workspace, platform) as suite:
        versions = (str(each["Version"]) for each in suite.records("showsrc", "--only-source", tree.name))
        same = [each for each in versions if Version(each).upstream_version == tree.version.upstream_version]

        def download(entry: Path) -> None:
            with tempfile.TemporaryDirectory(dir=entry) as scratch:
                suite.download_source(tree.name, max(same, key=Version), Path(scratch))
                for name, path in _in_folder(Path(scratch), stem).items():
                    path.rename(entry / name)

        return _in_folder(workspace.cache.get(_KIND, stem, inputs, download), stem) if same else {}
