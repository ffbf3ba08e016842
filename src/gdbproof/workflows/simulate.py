"""`gdbproof simulate`: run a command of the user's on a simulated GPU, on this machine."""

import tempfile
from collections.abc import Sequence
from typing import BinaryIO

from gdbproof.cache import Cache
from gdbproof.errors import ExitCode
from gdbproof.gpu.simulator import check_architectures, command_prefix, compile_simulator
from gdbproof.support import localtools
from gdbproof.support.foreground import run_in_foreground
from gdbproof.support.machine import LocalMachine


def simulate(cache: Cache, architectures: Sequence[str], command: Sequence[str], stdout: BinaryIO) -> int:
    """The command's exit code, or NOT_READY after a fault of the simulator."""
    check_architectures(architectures)
    localtools.require({"g++": "g++", "make": "make"}, "to compile the simulator")
    with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
        folder = compile_simulator(LocalMachine(), scratch, cache)
    prefix = command_prefix(folder, architectures, "--fault-status", f"{ExitCode.NOT_READY:d}")
    return run_in_foreground([*prefix, *command], {}, stdout)
