"""The processes and mounts that an embedded engine leaves on this machine."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def marked_with(variable: str, shared: Path) -> set[int]:
    """The processes that have a variable which starts like this, and their descendants.

    Only those count that see our folder `shared`: in another chroot, the same path is another engine's.
    """
    found = set()
    children: dict[int, list[int]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(folder.name))
            is_marked = b"\0" + os.fsencode(variable) in b"\0" + (folder / "environ").read_bytes()
            if is_marked and shared.samefile(f"{folder}/root{shared}"):
                found.add(int(folder.name))
    waiting = list(found)
    while waiting:
        waiting += (younger := children.pop(waiting.pop(), []))
        found.update(younger)
    return found


def kill(processes: Iterable[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, signal.SIGKILL)


def rooted_in(storage: Path) -> set[int]:
    """The processes of the containers whose files lie in this storage, and not in another chroot's."""
    layer = re.compile(f"upperdir=({re.escape(str(storage))}/[^,]+)")
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            roots = (layer.search(options) for point, options in _mounts(folder) if point == Path("/"))
            if any(root and Path(root[1]).exists() for root in roots):
                found.add(int(folder.name))
    return found


def unmount_below(*folders: Path) -> None:
    for point, _ in reversed(_mounts(Path("/proc/self"))):
        if any(folder in point.parents for folder in folders):
            subprocess.run(["umount", "--lazy", point], capture_output=True)


def _mounts(process: Path) -> list[tuple[Path, str]]:
    """Each mount point that a process sees, with its options."""

    def unescape(field: bytes) -> str:
        return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), field))

    lines = (line.split(b" ") for line in (process / "mounts").read_bytes().splitlines())
    return [(Path(unescape(fields[1])), unescape(fields[3])) for fields in lines]
