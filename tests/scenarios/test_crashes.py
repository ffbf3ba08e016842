"""Telling GDB's crashes from the simulator's faults and from ordinary failures."""

from types import SimpleNamespace

import pytest

from gdbproof.checking.plugin.gdb import GdbCrash, raise_crash
from gdbproof.checking.plugin.workdir import Workdir
from gdbproof.gpu.simulator import SimulatorFault
from gdbproof.support.machine import Completed, LocalMachine

ASSERTION = "internal-error: register_type: Assertion `regnum >= 0' failed."
BOUNDS = "Assertion '__n < this->size()' failed."
RECURSIVE = "Recursive internal problem."


@pytest.mark.parametrize(
    ("exit_code", "output", "reason"),
    [
        (134, f"{RECURSIVE}\n\nFatal signal: Aborted\n", f"GDB crashed: {RECURSIVE}"),
        (1, f"half a line{RECURSIVE}\n\0", f"GDB crashed: {RECURSIVE}"),
        (134, f"/b/gdb/regcache.c:167: {ASSERTION}\n{RECURSIVE}\n", f"GDB crashed: {ASSERTION}"),
        (0, f"\u274c\ufe0f ../my gdb/regcache.c:170: {ASSERTION}\n", f"GDB crashed: {ASSERTION}"),
        (1, "a.c:1: internal-warning: pc 0x7f0012345678\n", "GDB crashed: internal-warning: pc N"),
        (139, "\n\nFatal signal: Segmentation fault\n", "GDB crashed: Fatal signal: Segmentation fault"),
        (
            134,
            f"stl_vector.h:1253: operator[]: {BOUNDS}\n\n\nFatal signal: Aborted\n",
            f"GDB crashed: {BOUNDS}",
        ),
        (137, "$1 = 1\n", "GDB was killed by signal 9"),
        (134, "terminate called recursively\n", "GDB was killed by signal 6: terminate called recursively"),
    ],
)
def test_each_kind_of_crash_has_a_stable_reason(exit_code, output, reason):
    with pytest.raises(GdbCrash) as crash:
        raise_crash(Completed(exit_code, output))
    assert crash.value.msg == reason


def test_an_error_or_the_programs_death_is_no_crash():
    output = "terminate called recursively\nProgram received signal SIGABRT, Aborted.\nNo symbol table.\n"
    assert raise_crash(Completed(1, output)) is None


def test_a_fault_of_the_simulator_in_the_background_replaces_the_failure_that_it_causes(tmp_path):
    workdir = Workdir(LocalMachine(), SimpleNamespace(timeout=60, env={}), str(tmp_path))
    faulting = ["sh", "-c", "echo 'gdbproof-simulator: error: unknown request'; exit 125"]
    with pytest.raises(SimulatorFault, match="unknown request"), workdir.background(faulting) as command:
        assert command.wait_for("ready")
