"""An output folder, in which gdbproof replaces or deletes only what it wrote itself.

The folder has a manifest of those files and their checksums, so a file that the user has edited is theirs.
"""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TextIO

from gdbproof.errors import BadInput
from gdbproof.support.files import replacing, sha256
from gdbproof.support.tarballs import leaves_folder

MANIFEST = ".gdbproof-files"
_ANY_CONTENT = "-"
"""In place of the checksum of a log, which grows."""
_CI_CHECKOUTS = ("CI_PROJECT_DIR", "GITHUB_WORKSPACE")


@dataclass(frozen=True)
class Outputs:
    """Names are paths from the folder."""

    folder: Path
    force: bool = False
    """The user's own files may be replaced."""

    def is_ours(self, name: str) -> bool:
        """Whether gdbproof wrote this file, and nobody has changed it since."""
        return self._is_unchanged(name, self._manifest())

    def check(self, *names: str) -> None:
        """Refuse if writing these files would replace one of the user's."""
        manifest = self._manifest()
        for name in () if self.force else names:
            if os.path.lexists(path := self.folder / name) and not self._is_unchanged(name, manifest):
                why = "it was edited after gdbproof wrote it" if name in manifest else "it is not gdbproof's"
                raise BadInput(
                    f"{path} would be replaced, and {why}",
                    hint="move it away or choose another --out; --force replaces it",
                )

    def write(self, name: str, content: str | bytes | Path) -> Path:
        """Write a text, bytes or a copy of a file. Readers see the old file or the new one, never a part."""
        self.check(name)
        path = self.folder / name
        data = content.encode() if isinstance(content, str) else content
        with replacing(path) as partial:
            if isinstance(data, Path):
                shutil.copyfile(data, partial)
            else:
                partial.write_bytes(data)
            self._record([(name, sha256(data))])
        return path

    @contextmanager
    def open_log(self, name: str) -> Iterator[TextIO]:
        self.check(name)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if _ANY_CONTENT not in self._manifest().get(name, ()):
            self._record([(name, _ANY_CONTENT)])
        with path.open("w", encoding="utf-8", buffering=1) as file:
            yield file

    def adopt(self, *names: str) -> None:
        """Record files that gdbproof has written in some other way. Those that are missing are left out."""
        self._record((name, sha256(self.folder / name)) for name in names if (self.folder / name).is_file())

    def remove(self, *patterns: str) -> None:
        """Delete gdbproof's own files that match; * matches / too. The user's stay."""
        if not (self.folder / MANIFEST).exists():
            return
        with self._locked():
            manifest = self._manifest()
            for name in [name for name in manifest if any(fnmatchcase(name, each) for each in patterns)]:
                if self._is_unchanged(name, manifest):
                    (self.folder / name).unlink()
                    with suppress(OSError):  # The folders that this leaves empty go too.
                        for parent in Path(name).parents[:-1]:
                            (self.folder / parent).rmdir()
                if not os.path.lexists(self.folder / name):
                    del manifest[name]
            # In place, since a full disk must not keep an old report from being removed.
            with (self.folder / MANIFEST).open("r+", encoding="utf-8") as file:
                file.write(_lines((name, each) for name in manifest for each in manifest[name]))
                file.truncate()

    def _is_unchanged(self, name: str, manifest: dict[str, set[str]]) -> bool:
        path = self.folder / name
        if name not in manifest or path.is_symlink() or not path.is_file():
            return False
        return _ANY_CONTENT in manifest[name] or sha256(path) in manifest[name]

    def _manifest(self) -> dict[str, set[str]]:
        """Each name's checksums. The earlier ones count too, as a run can be killed before a rename."""
        manifest: dict[str, set[str]] = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in (self.folder / MANIFEST).read_text(encoding="utf-8", errors="replace").split("\n"):
                checksum, _, name = line.partition("  ")
                if name and not leaves_folder(name):
                    manifest.setdefault(name, set()).add(checksum)
        return manifest

    def _record(self, entries: Iterable[tuple[str, str]]) -> None:
        if lines := _lines(entries):
            with self._locked(), (self.folder / MANIFEST).open("a", encoding="utf-8") as file:
                file.write(lines)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Threads and pytest's workers write to one folder."""
        descriptor = os.open(self.folder / MANIFEST, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def _lines(entries: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{checksum}  {name}\n" for name, checksum in entries)


def packaging_tree_around(path: Path) -> Path | None:
    """The Debian packaging tree that `path` is in, if a new file there would break its source package.

    A CI job's checkout does not count: it is thrown away, and the job's results must lie inside it.
    """
    checkouts = [Path(os.environ[name]).resolve() for name in _CI_CHECKOUTS if os.environ.get(name)]
    resolved = path.resolve()
    for folder in (resolved, *resolved.parents):
        with suppress(OSError):
            if folder not in checkouts and b"quilt" in (folder / "debian/source/format").read_bytes():
                return folder
    return None


def output_folder(chosen: Path | None, name: str, *, force: bool) -> Outputs:
    """The user's --out, or else out/NAME: beside the packaging tree, if that would be inside one."""
    folder = chosen or Path("out", name)
    tree = packaging_tree_around(folder)
    if tree and not chosen:
        return Outputs(Path(os.path.relpath(tree.parent / folder)), force)
    if tree and not force:
        raise BadInput(
            f"--out {chosen} is in the packaging tree {tree}, whose source package would no longer build",
            hint="leave --out out, or name a folder outside the tree; --force writes there all the same",
        )
    return Outputs(folder, force)
