"""Making a tree's source package, as an entry of the cache.

dpkg-source unpacks and compares all of upstream's source, which takes longer than one more patch takes to
compile. So a quick build repacks an earlier package whose tree differed only in debian/patches.
"""

import hashlib
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from debian.deb822 import Dsc

from gdbproof.cache import Cache
from gdbproof.deb.kept import FOLDER
from gdbproof.deb.session import BuildSession, build_failure
from gdbproof.deb.source import SourcePackage, read_source_package
from gdbproof.deb.tree import PackagingTree, is_in_patches
from gdbproof.errors import BadInput
from gdbproof.support import progress

CACHE_KIND = "source-package"
_LOCAL_CHANGES = "local-changes"
_PRISTINE = "pristine"
"""Marks a tree whose upstream files are those of the orig tarball."""
_FILES_IN_PATCHES = r"""find "$1" -type f -exec sed -n 's|^+++ [^/]*/\([^\t]*\).*|\1|p' {} +"""
_CHECKSUMS = {
    "Files": ("md5sum", "md5"),
    "Checksums-Sha1": ("sha1",) * 2,
    "Checksums-Sha256": ("sha256",) * 2,
}


def pack(session: BuildSession, tree: PackagingTree, folder: str, entry: Path) -> None:
    """Make the .dsc. Changes to upstream's files that no patch has are committed as one."""
    inside = f"{FOLDER}/{folder}"
    quilt_backups = session.lines("find .pc -mindepth 2 -type f", cwd=inside)
    session.dpkg_source("--before-build", folder)
    if not session.run("dpkg-buildpackage", "--rules-target=clean", cwd=inside).ok:
        raise build_failure(f"`debian/rules clean` fails in {tree.title}", session.log.path)
    if tree.is_native:
        session.dpkg_source("--build", folder)
        return
    # dpkg-source applies nothing to a tree that has its patches applied without quilt.
    came_applied = quilt_backups or not session.lines("cat .pc/applied-patches", cwd=inside)
    patched = set(session.lines(_FILES_IN_PATCHES, "debian/patches", cwd=inside))
    session.dpkg_source("--auto-commit", "--include-binaries", "--build", folder)
    changed = session.lines(_FILES_IN_PATCHES, f"debian/patches/debian-changes-{tree.version}", cwd=inside)
    # A difference may mean that a patch was edited after it was applied. Committing it would undo the edit.
    unclear = [
        name
        for name in changed
        if name in patched or any(each.endswith(f"/{name}") for each in quilt_backups)
    ]
    if came_applied and unclear:
        raise BadInput(
            f"the tree's applied patches and debian/patches disagree about {_some(unclear)}",
            hint="if you edited the file, run `quilt refresh`; if the patch, `quilt pop -a -f`",
            log=session.log.path,
        )
    if changed:
        (entry / _LOCAL_CHANGES).write_text("\n".join(changed), encoding="utf-8")
    elif not (came_applied and patched) and session.lines("ls *.debian.tar.xz"):
        (entry / _PRISTINE).touch()


def warn_of_local_changes(entry: Path) -> None:
    if (entry / _LOCAL_CHANGES).exists():
        changed = (entry / _LOCAL_CHANGES).read_text(encoding="utf-8").splitlines()
        progress.warn(
            f"the tree differs from the orig tarball and debian/patches in {_some(changed)}. That is "
            "built too, but an upload needs it as a patch: dpkg-source --commit"
        )


def repackable(cache: Cache, inputs: Mapping[str, str]) -> SourcePackage | None:
    """The source package of a tree that differed from this one in debian/patches alone."""
    for entry in cache.entries(CACHE_KIND):
        theirs = entry.manifest
        is_alike = _PRISTINE in theirs.files and theirs.inputs | {"patches": inputs["patches"]} == inputs
        if is_alike and cache.find(CACHE_KIND, theirs.inputs):
            return read_source_package(next(entry.folder.glob("*.dsc")))
    return None


def repack(earlier: SourcePackage, tree_tar: Path, folder: Path) -> None:
    """Write the package into `folder`, with the patches of `tree_tar` in place of its own."""
    (name,) = earlier.tarballs.keys() - earlier.orig_tarballs.keys()
    for orig_name, orig in earlier.orig_tarballs.items():
        shutil.copyfile(orig, folder / orig_name)
    with tarfile.open(folder / name, "w:xz", format=tarfile.GNU_FORMAT) as packaging:
        for path, wants_patches in ((earlier.tarballs[name], False), (tree_tar, True)):
            with tarfile.open(path) as tar:
                for member in tar:
                    if is_in_patches(member.name) == wants_patches:
                        packaging.addfile(member, tar.extractfile(member) if member.isfile() else None)
    content, fields = (folder / name).read_bytes(), Dsc(earlier.fields.dump())
    for field, (key, algorithm) in _CHECKSUMS.items():
        (listed,) = (each for each in fields[field] if each["name"] == name)
        listed[key] = hashlib.new(algorithm, content, usedforsecurity=False).hexdigest()
        listed["size"] = str(len(content))
    (folder / earlier.dsc_name).write_text(fields.dump(), encoding="utf-8")
    (folder / _PRISTINE).touch()


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more files" if len(names) > 3 else "")
