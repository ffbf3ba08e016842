"""Reading a .changes file, and checking the sizes and checksums of the files that it lists."""

import hashlib
from pathlib import Path

from debian.deb822 import Changes

from gdbproof.errors import BadInput
from gdbproof.support.debfile import PACKAGE_LIMIT
from gdbproof.support.files import MIB, check_file, read_text

CHANGES_LIMIT = 1 * MIB
LISTED_FILES_LIMIT = 2000
# Each list of files, with python-debian's name for its digest and hashlib's.
_LISTS = {
    "Checksums-Sha256": ("sha256", "sha256"),
    "Checksums-Sha1": ("sha1", "sha1"),
    "Files": ("md5sum", "md5"),
}


def read_changes(path: Path) -> list[Path]:
    """The files that it lists, each present with the size and the checksums that it gives."""
    changes = _parse(path)
    lists = {field: _entries(path, changes, field) for field in _LISTS if field in changes}
    if not lists.get("Files"):
        raise _malformed(path, "it lists no files")
    for field, entries in lists.items():
        if odd := sorted(entries.keys() ^ lists["Files"].keys()):
            raise _malformed(path, f"{odd[0]} is in only one of its fields Files and {field}")
        for name, (size, digest) in entries.items():
            _check_listed(path, path.with_name(name), size, _LISTS[field][1], digest)
    return [path.with_name(name) for name in lists["Files"]]


def distribution_of(path: Path) -> str:
    """The first suite that it is meant for, if it names any."""
    return str(_parse(path).get("Distribution", "")).partition(" ")[0]


def _parse(path: Path) -> Changes:
    lines = read_text(path, ".changes file", CHANGES_LIMIT).splitlines()
    try:
        return Changes([line.rstrip() for line in lines])
    except ValueError as error:
        raise _malformed(path, str(error)) from error


def _malformed(path: Path, problem: str) -> BadInput:
    return BadInput(
        f"{path} is not a valid .changes file: {problem}",
        hint="name the one that dpkg-buildpackage wrote, or name the .deb files themselves",
    )


def _entries(path: Path, changes: Changes, field: str) -> dict[str, tuple[str, str]]:
    """The size and the digest of each file in one list."""
    rows = changes[field] if isinstance(changes[field], list) else [changes[field]]
    if len(rows) > LISTED_FILES_LIMIT:
        raise _malformed(path, f"it lists more than {LISTED_FILES_LIMIT} files")
    entries = {}
    for row in rows:
        name = row.get("name")
        if not name:
            raise _malformed(path, f"a line of its field {field} is cut short")
        if "/" in name or name in (".", ".."):
            raise _malformed(path, f"{name} is not the name of a file beside it")
        entries[name] = (row["size"], row[_LISTS[field][0]].lower())
    return entries


def _check_listed(changes: Path, file: Path, size: str, algorithm: str, digest: str) -> None:
    hint = "copy the .changes file and all its files from the same build into one folder"
    if not file.is_file():
        raise BadInput(f"{changes} lists {file.name}, which is not beside it", hint=hint)
    check_file(file, "package", PACKAGE_LIMIT)
    if size != str(actual_size := file.stat().st_size):
        raise BadInput(f"{file} has {actual_size} bytes, and {changes.name} says {size}", hint=hint)
    with file.open("rb") as stream:
        actual = hashlib.file_digest(stream, algorithm).hexdigest()
    if actual != digest:
        raise BadInput(
            f"the {algorithm} checksum of {file} is {actual}, and {changes.name} says {digest}", hint=hint
        )
