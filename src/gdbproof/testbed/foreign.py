"""A GDB for another CPU than the engine's. It runs under qemu-user, with its dependencies in a root folder.

qemu-user has no ptrace, so such a GDB can read and disassemble, but can debug no program.
"""

import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from gdbproof.containers import images
from gdbproof.platform import ROCM_CPUS, Platform
from gdbproof.support.machine import Machine

ROOT = "/foreign"
_LISTING = f"{ROOT}/versions"


def emulator_of(platform: Platform) -> str:
    return f"qemu-{ROCM_CPUS[platform.cpu]}"


def with_root(parent: images.Image, platform: Platform, relations: Sequence[str]) -> images.Image:
    return images.derive(
        "foreign-root",
        parent,
        cpu=platform.cpu,
        emulator=emulator_of(platform),
        relations=list(relations),
        root=ROOT,
        listing=_LISTING,
    )


def versions_in_root(machine: Machine) -> dict[str, str]:
    lines = machine.run(["cat", _LISTING]).output.splitlines()
    return {name.partition(":")[0]: version for name, _, version in (line.partition("\t") for line in lines)}


def emulated(machine: Machine, folder: str, platform: Platform, program: str) -> str:
    """The path of a script that runs the program under qemu-user."""
    script = f"{folder}/emulated/{PurePosixPath(program).name}"
    command = shlex.join([emulator_of(platform), "-L", ROOT, program])
    machine.put("/", {script: f'#!/bin/sh\nexec {command} "$@"\n'.encode()})
    machine.run(["chmod", "+x", script])
    return script
