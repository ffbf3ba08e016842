"""The project's data folders, users' files, and the limits on their size."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gdbproof.errors import BadInput

MIB = 1 << 20
GIB = 1 << 30

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the data folders inside the package; a checkout has them at its top.
DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parents[1]


def human_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:.1f} GiB"


def _unreadable(path: Path, kind: str, error: OSError) -> BadInput:
    return BadInput(f"cannot read the {kind} {path}: {error.strerror}", hint=f"name a readable {kind} file")


def _too_large(path: Path, kind: str, limit: int) -> BadInput:
    return BadInput(
        f"{path} is larger than {human_size(limit)}, the limit for one {kind}",
        hint=f"check that this is the right {kind}",
    )


def require_utf8(names: Iterable[str]) -> None:
    """An engine's API and the reports carry only UTF-8."""
    for name in names:
        if (spelt_out := os.fsencode(name).decode(errors="backslashreplace")) != name:
            raise BadInput(f'the name "{spelt_out}" is not UTF-8', hint="rename it, with convmv say")


def check_file(path: Path, kind: str, limit: int) -> None:
    """Refuse a user's file that cannot be read or is past the limit, without reading it."""
    try:
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
    except OSError as error:
        raise _unreadable(path, kind, error) from error
    if size > limit:
        raise _too_large(path, kind, limit)


def read_bytes(path: Path, kind: str, limit: int) -> bytes:
    """A user's file or pipe; `kind` is what errors call it."""
    try:
        with path.open("rb") as stream:
            content = stream.read(limit + 1)
    except OSError as error:
        raise _unreadable(path, kind, error) from error
    if len(content) > limit:
        raise _too_large(path, kind, limit)
    return content


def read_text(path: Path, kind: str, limit: int) -> str:
    """A user's UTF-8 file, with its line ends as saved."""
    content = read_bytes(path, kind, limit)
    if b"\0" in content:
        raise BadInput(f"the {kind} {path} is not UTF-8 text", hint=f"name a {kind} that is saved as UTF-8")
    return content.decode("utf-8-sig", errors="replace")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that becomes `path` if the block succeeds, so that readers never see a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def sha256(content: Path | bytes) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
