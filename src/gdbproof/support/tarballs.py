"""Checking the members of an untrusted tarball before it is unpacked."""

import tarfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from gdbproof.support.files import human_size


def leaves_folder(name: str) -> bool:
    path = PurePosixPath(name)
    return path.is_absolute() or ".." in path.parts


def checked_members(tar: tarfile.TarFile, size_limit: int, count_limit: int) -> Iterator[tarfile.TarInfo]:
    """Raises ValueError at the first member that is past a limit or outside the folder."""
    size = 0
    for count, member in enumerate(tar):
        size += member.size
        if size > size_limit or count > count_limit:
            raise ValueError(f"it unpacks to more than {human_size(size_limit)} or {count_limit} files")
        if leaves_folder(member.name):
            raise ValueError(f"{member.name} would unpack outside its folder")
        yield member
