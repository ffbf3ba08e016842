"""GDB reads and disassembles real GPU code from hipcc. This needs no GPU."""

import re
from dataclasses import dataclass

import pytest
from code_objects import KERNEL, Listing, compile_all, gdb_listing
from support import line_of

from gdbproof.checking.plugin.fixtures import SESSION
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.limits import Limit
from gdbproof.checking.plugin.workdir import Workdir
from gdbproof.checking.session import Session
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine
from gdbproof.testbed.targets import InstalledGdb
from gdbproof.transcript.scripts import marker, split_at_markers

# One GDB reads every code object, so these checks stay in one process.
pytestmark = [pytest.mark.level("code-object"), pytest.mark.xdist_group("code-object")]

BASELINE = "gfx906"
# Each of these is reported if a GDB lacks it. Any other that a GDB knows is checked too.
IN_USE = (
    "gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 "
    "gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201"
)
LINES = [line_of("kernel.hip", text) for text in ("the test", "the body")]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    known = [each for gdb in metafunc.config.stash[SESSION].gdbs for each in gdb.info.architectures]
    metafunc.parametrize(
        "architecture", list(dict.fromkeys([*IN_USE.split(), *known])) if known else [BASELINE]
    )


@dataclass(frozen=True)
class Disassembly:
    expected: Listing
    output: str


@pytest.fixture(scope="session")
def readings(installed_gdb: InstalledGdb, session: Session, machine: Machine) -> dict[str, Disassembly]:
    """For each architecture that the GDB, its amd-dbgapi and the compiler share."""
    workdir = Workdir(machine, session, f"{session.folder}/code-{sha256(installed_gdb.path.encode())[:12]}")
    listings = compile_all(workdir, installed_gdb.info.architectures)
    queries = ["show architecture", f"break {KERNEL}", "delete", f"disassemble {KERNEL}"]
    queries += [f"info line kernel.hip:{line}" for line in LINES]
    numbers = {name: number for number, name in enumerate(listings)}
    commands = [each for name in listings for each in (marker(numbers[name]), f"file {name}.co", *queries)]
    outputs = dict(split_at_markers(Gdb(installed_gdb, workdir).run(*commands)))
    return {name: Disassembly(listing, outputs.get(numbers[name], "")) for name, listing in listings.items()}


@pytest.fixture
def reading(
    request: pytest.FixtureRequest, architecture: str, installed_gdb: InstalledGdb, limits: list[Limit]
) -> Disassembly:
    known = installed_gdb.info.architectures
    assert known, "it names no AMD GPU architecture"
    if architecture not in known:
        assert not limits, f"it lacks {architecture}"
        pytest.skip("this GDB, or its amd-dbgapi, lacks the architecture")
    found: dict[str, Disassembly] = request.getfixturevalue("readings")
    if architecture not in found:
        pytest.skip("this GDB knows the architecture, but the testbed's compiler lacks it")
    return found[architecture]


def test_disassembly(architecture: str, reading: Disassembly, workdir: Workdir) -> None:
    """It loads the code object, and finds the kernel, its lines and its instructions as llvm-objdump does."""
    output = workdir.transcript = reading.output
    found, expected = gdb_listing(output), reading.expected
    assert f'"amdgcn:{architecture}"' in output, "it takes the code object for another architecture's"
    stop = re.search(r"Breakpoint \d+ at 0x(\w+): file \S*kernel.hip, line \d+", output)
    assert stop and int(stop[1], 16) in expected.instructions, "it sets no breakpoint in the kernel"
    for line in LINES:
        assert found.lines.get(line) == expected.lines[line], (
            f"its line table is not llvm-objdump's\nline {line} should start at {expected.lines[line]:#x}"
        )
    for address in sorted({*expected.instructions, *found.instructions}):
        theirs, its = (each.instructions.get(address, "nothing") for each in (expected, found))
        assert its == theirs, (
            f"its disassembly is not llvm-objdump's\nat {address:#x}: {its}\nexpected: {theirs}"
        )
    workdir.remark = f"{len(expected.instructions)} instructions are as llvm-objdump has them"
