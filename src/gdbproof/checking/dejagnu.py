"""Running one of GDB's own tests against an installed GDB, and reading its summary."""

import re
from collections import Counter
from dataclasses import dataclass

from gdbproof.checking.dejagnu_tests import Testsuite
from gdbproof.errors import NotReady
from gdbproof.support import progress
from gdbproof.support.machine import Machine
from gdbproof.testbed.targets import InstalledGdb

_SOURCE = "gdb-source"
_RESULT = re.compile(r"^(PASS|FAIL|[XK]PASS|[XK]FAIL|UNRESOLVED|UNSUPPORTED|UNTESTED|ERROR): (.*)", re.M)
# What `make check` generates.
SITE_EXP = b"""\
set tool gdb
set srcdir $env(GDB_TESTSUITE)
set enable_libctf yes
set GDB $env(GDB_UNDER_TEST)
set GCORE [file join [file dirname $GDB] gcore]
source $srcdir/lib/append_gdb_boards_dir.exp
"""


def install(testsuite: Testsuite, machine: Machine, folder: str) -> None:
    if not machine.run(["runtest", "--version"]).ok:
        raise NotReady(
            "--dejagnu needs DejaGnu, and this testbed has no runtest",
            hint="install the package dejagnu there, or leave out --testbed",
        )
    with progress.step("unpacking GDB's tests"):
        machine.put(f"{folder}/{_SOURCE}", {"tests.tar.gz": testsuite.tarball})
        unpacked = machine.run(["tar", "-xzf", "tests.tar.gz", "--no-same-owner"], cwd=f"{folder}/{_SOURCE}")
    if not unpacked.ok:
        raise NotReady(
            f"cannot unpack GDB's tests: {unpacked.output.strip()}", hint="check the testbed's disk"
        )


def environment(installed_gdb: InstalledGdb, folder: str, architectures: list[str]) -> dict[str, str]:
    """For SITE_EXP and the tests. Left to themselves, they compile for GPUs that the run was not given."""
    targets = {"HCC_AMDGPU_TARGET": ",".join(dict.fromkeys(architectures))} if architectures else {}
    return {
        "GDB_TESTSUITE": f"{folder}/{_SOURCE}/gdb/testsuite",
        "GDB_UNDER_TEST": installed_gdb.path,
        **targets,
    }


@dataclass(frozen=True)
class Results:
    lines: list[tuple[str, str]]
    """Each result's kind and text."""

    @classmethod
    def read(cls, summary: str, test: str) -> "Results":
        return cls([(kind, text.removeprefix(f"{test}: ")) for kind, text in _RESULT.findall(summary)])

    def of(self, *kinds: str) -> list[str]:
        return [f"{kind}: {text}" for kind, text in self.lines if kind in kinds]

    @property
    def tally(self) -> str:
        return ", ".join(f"{count} {kind}" for kind, count in Counter(line[0] for line in self.lines).items())
