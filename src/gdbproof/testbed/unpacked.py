"""Packages under `--testbed host`: unpacked into a temporary folder, so the user's system stays as it is."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support import localtools
from gdbproof.support.debfile import Deb, outside_dependencies, read_deb
from gdbproof.support.machine import Machine
from gdbproof.testbed.targets import InstalledGdb

DOWNLOAD_SECONDS = 600
START_SECONDS = 30
# Each package unpacks by itself first, so that a link in one cannot lead another's files out of the folder.
_UNPACK = 'dpkg-deb --extract "$1" one && cp --archive --link --remove-destination one/. root && rm -r one'


def download(machine: Machine, folder: str, packages: Sequence[str], suite: str) -> list[Deb]:
    """A suite's packages, through this machine's apt, which checks their signatures."""
    if not packages:
        return []
    wanted = [f"{package}/{suite}" for package in packages]
    result = machine.run(["apt-get", "download", "--", *wanted], cwd=folder, timeout=DOWNLOAD_SECONDS)
    if not result.ok:
        said = result.stopped or result.output.strip().rpartition("\n")[2]
        raise NotReady(
            f"this machine's apt cannot download gdb from {suite}: {said}",
            hint=f"add {suite} to its sources and run apt-get update, or leave out --testbed host",
        )
    return [read_deb(path) for path in sorted(Path(folder).glob("*.deb"))]


def unpack(
    machine: Machine, folder: str, debs: Sequence[Deb], gdbs: Sequence[InstalledGdb], platform: Platform
) -> list[InstalledGdb]:
    """The GDBs, moved to where their packages now lie."""
    localtools.require({"dpkg-deb": "dpkg"}, "to unpack packages")
    for deb in debs:
        result = machine.run(["sh", "-c", _UNPACK, "sh", str(deb.path.absolute())], cwd=folder)
        if not result.ok:
            raise BadInput(
                f"cannot unpack {deb.path}: {result.output.strip()[:300]}",
                hint="check the package, and the space in the temporary folder",
            )
    root = f"{folder}/root"
    moved = [
        replace(
            gdb,
            path=_with_libraries(Path(root + gdb.path), Path(root, "usr/lib", platform.triplet)),
            gdbserver=gdb.gdbserver and root + gdb.gdbserver,
            prefix=gdb.prefix and root + gdb.prefix,
        )
        for gdb in gdbs
    ]
    for gdb in moved:
        _require_libraries(machine, gdb, debs)
    return moved


def _with_libraries(gdb: Path, libraries: Path) -> str:
    """The GDB, behind a script if the packages bring libraries that the loader would not find."""
    if not any(libraries.glob("*.so.*")):
        return str(gdb)
    script = libraries.parents[3] / f"run-{gdb.name}"
    path = f'{shlex.quote(str(libraries))}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
    script.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={path} exec {shlex.quote(str(gdb))} "$@"\n')
    script.chmod(0o755)
    return str(script)


def _require_libraries(machine: Machine, gdb: InstalledGdb, debs: Sequence[Deb]) -> None:
    result = machine.run([gdb.path, "--version"], timeout=START_SECONDS)
    if not result.ok and any(words in result.output for words in ("shared libraries", "not found")):
        needed = outside_dependencies(debs)
        raise NotReady(
            f"this machine lacks what the packages depend on: {result.output.strip().splitlines()[0]}",
            hint=f"leave out --testbed, or as root run: apt-get satisfy {shlex.quote(', '.join(needed))}",
        )
