"""Patches: reading them as users have them, and choosing which of a recipe's fit a source."""

import difflib
import email
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

import msgspec

from gdbproof.cache import Cache
from gdbproof.errors import BadInput
from gdbproof.provenance import LeftOut
from gdbproof.sources import Source
from gdbproof.support import localtools, progress
from gdbproof.support.files import MIB, read_bytes, read_text, require_utf8, sha256
from gdbproof.support.machine import LocalMachine

PATCH_LIMIT = 64 * MIB
_SUFFIXES = (".patch", ".diff", ".eml", ".mbox")
_HUNK = re.compile(rb"^(?:@@ -|\*{15}\r?\n\*\*\* |diff --git )", re.MULTILINE)
_FILE_NAME = re.compile(rb"^(?:---|\+\+\+|\*\*\*) [^/\s]*/([^\t\r\n]+)", re.MULTILINE)
_MBOX_SEPARATOR = re.compile(rb"^From \S+ .*\d\d:\d\d:\d\d .*\n", re.MULTILINE)
_COVER_LETTER = re.compile(r"\[[^]]*\b0+/\d+\]")


@dataclass(frozen=True)
class Patch:
    name: str
    content: bytes

    @property
    def files(self) -> set[str]:
        """The paths that it changes, from the top of the source."""
        return {name.rstrip().decode(errors="replace") for name in _FILE_NAME.findall(self.content)}


def read_patches(paths: Iterable[Path]) -> tuple[Patch, ...]:
    """Each path is a diff, a mail or a mailbox, a quilt series, or a folder of these."""
    paths = list(paths)
    patches = tuple(patch for path in paths for file in _patch_files(path) for patch in _read_file(file))
    if paths and not patches:
        raise BadInput(f"there is no patch in {paths[0]}", hint="name the patches themselves")
    return patches


def patch_adding(folder: Path) -> Patch:
    """A patch that adds the files under `folder`, which so reach a build and a source package as fixes do."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    if not files:
        raise BadInput(f"there are no files in {folder}", hint="correct new_files in the recipe")
    require_utf8(map(str, files))
    lines = [b"Description: Add the new files of the recipe\nForwarded: no\n---\n"]
    for file in files:
        text = read_bytes(file, "source file", PATCH_LIMIT).removesuffix(b"\n")
        added = [line + b"\n" for line in text.split(b"\n")]
        name = f"b/{file.relative_to(folder)}\t".encode()
        lines += difflib.diff_bytes(difflib.unified_diff, [], added, b"/dev/null", name)
    return Patch(f"{folder.name}-files.patch", b"".join(lines))


def _patch_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return _read_series(path) if path.name == "series" else [path]
    if (path / "series").exists():
        return _read_series(path / "series")
    if files := sorted(file for file in path.iterdir() if file.suffix in _SUFFIXES):
        require_utf8(map(str, files))
        return files
    raise BadInput(
        f"the folder {path} holds no patch", hint=f"it needs a file named series, or {', '.join(_SUFFIXES)}"
    )


def _read_series(series: Path) -> list[Path]:
    files = []
    for line in read_text(series, "series", MIB).splitlines():
        match re.sub(r"(?:^|\s)#.*", "", line).split():
            case []:
                pass
            case [name] | [name, "-p1"]:
                files.append(series.parent / name)
            case _:
                raise BadInput(f"cannot use this line of {series}: {line!r}", hint="only -p1 is supported")
    return files


def _read(path: Path) -> bytes:
    return read_bytes(path, "patch", PATCH_LIMIT).removeprefix(b"\xef\xbb\xbf")


def _read_file(path: Path) -> Iterator[Patch]:
    content = _read(path)
    parts = _MBOX_SEPARATOR.split(content)[1:] if _MBOX_SEPARATOR.match(content) else [content]
    mails = [email.message_from_bytes(part) for part in parts]
    diffs = [diff for diff in map(_decoded, parts, mails) if _HUNK.search(diff)]
    if not diffs and not _COVER_LETTER.search(str(mails[0].get("Subject", ""))):
        raise BadInput(f"{path} is not a patch", hint="make one with `git diff` or `diff -u`, saved as UTF-8")
    name = path.name
    for number, diff in enumerate(diffs, 1):
        # patch(1) copes with CRLF, but takes a missing last line end for damage.
        whole = diff if diff.endswith(b"\n") else diff + b"\n"
        yield Patch(name if len(diffs) == 1 else f"{name}#{number}", whole)


def _decoded(raw: bytes, mail: Message) -> bytes:
    """The body and attachments of a mail that is encoded. Anything else is a patch as it stands."""
    encoding = str(mail.get("Content-Transfer-Encoding", "")).strip().lower()
    if encoding not in ("base64", "quoted-printable") and not mail.is_multipart():
        return raw
    bodies = (part.get_payload(decode=True) for part in mail.walk() if part.get_content_subtype() != "html")
    return b"\n".join(body for body in bodies if isinstance(body, bytes))


def choose_patches(
    cache: Cache, source: Source, recipes: Sequence[Patch], users: Sequence[Patch], *, optional: bool
) -> tuple[tuple[Patch, ...], tuple[LeftOut, ...]]:
    """The patches to apply, and those of the recipe's to leave out.

    A recipe's patch gives way to a user's that makes the same change. If `optional`, it is also left out when
    the source has it already or rejects it; otherwise that is an error, which the build reports.
    """
    touched = {file for patch in recipes for file in patch.files}
    overlap = any(patch.files & touched for patch in users)
    if not (recipes and (optional or overlap)):
        return (*recipes, *users), ()
    overlapping = users if overlap else ()

    def record(folder: Path) -> None:
        localtools.require({"patch": "patch"}, "to try the recipe's patches")
        tree = _files_of(cache, source, touched.union(*(patch.files for patch in overlapping)))
        reasons = list(_reasons_to_leave_out(tree, recipes, overlapping, optional))
        (folder / "reasons.json").write_bytes(msgspec.json.encode(reasons))

    inputs = {
        "source": source.digest,
        "recipe's": digests(recipes),
        "user's": digests(overlapping),
        "optional": str(optional),
    }
    folder = cache.get("patches", "choice of patches", inputs, record)
    reasons = msgspec.json.decode((folder / "reasons.json").read_bytes(), type=list[str | None])
    choices = list(zip(recipes, reasons, strict=True))
    left_out = tuple(LeftOut(patch.name, reason) for patch, reason in choices if reason)
    for each in left_out:
        progress.warn(f"the recipe's patch {each.name} is left out: {each.reason}")
    return (*(patch for patch, reason in choices if not reason), *users), left_out


def digests(patches: Iterable[Patch]) -> str:
    """Stands for these patches, in this order, in a cache key."""
    return " ".join(sha256(patch.content) for patch in patches)


def _files_of(cache: Cache, source: Source, names: set[str]) -> Path:
    """A tree with these files alone. It is cached, as each edit of a patch would unpack the source again."""

    def extract(entry: Path) -> None:
        (entry / "tree").mkdir()
        with tarfile.open(source.tarball, "r|*") as tar:
            for member in tar:
                name = member.name.partition("/")[2]
                if name in names and member.isfile() and (content := tar.extractfile(member)):
                    LocalMachine().put(str(entry / "tree"), {name.lstrip("/"): content.read()})

    inputs = {"source": source.digest, "files": "\n".join(sorted(names))}
    return cache.get("patched-files", "files that the patches change", inputs, extract) / "tree"


def _reasons_to_leave_out(
    tree: Path, recipes: Sequence[Patch], users: Sequence[Patch], optional: bool
) -> Iterator[str | None]:
    if not optional and _apply(tree, [*recipes, *users]):
        yield from (None for _ in recipes)
        return
    kept: list[Patch] = []
    for patch in recipes:
        # No fuzz, as in dpkg-source: a fix that nobody has reviewed for this source must fit it exactly.
        if optional and not _apply(tree, [*kept, patch], "--fuzz=0"):
            is_in = _apply(tree, [patch], "--fuzz=0", "--reverse")
            yield "this source has it already" if is_in else "it does not apply to this source"
        elif not _apply(tree, [*kept, patch, *users]) and users and _apply(tree, [*kept, *users]):
            yield "a --patch changes the same lines"
        else:
            kept.append(patch)
            yield None


def _apply(tree: Path, patches: Sequence[Patch], *options: str) -> bool:
    """Whether all the patches apply, in order, to a copy of `tree`."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, file = shutil.copytree(tree, Path(scratch, "tree")), Path(scratch, "patch")
        for patch in patches:
            file.write_bytes(patch.content)
            argv = ["patch", "--strip=1", "--forward", "--batch", f"--input={file}", *options]
            if not LocalMachine().run(argv, cwd=str(copy)).ok:
                return False
    return True
