"""What the GDB shows of its AMD GPU support, with no program and no GPU."""

import re

import pytest

from gdbproof.recipe import DbgapiRange
from gdbproof.verify.gdb import Gdb
from gdbproof.verify.session import Session
from gdbproof.verify.workbench import Workbench

pytestmark = pytest.mark.level("binary")

NO_SUPPORT = "this GDB has no AMD GPU support"


def test_gpu_commands_exist(gdb: Gdb) -> None:
    """The symptom of Debian bug #1081225: built without error, and the command is unknown."""
    assert "precise memory access reporting is off" in gdb.run("show amdgpu precise-memory"), NO_SUPPORT


def test_amdgcn_architectures(gdb: Gdb) -> None:
    architectures = re.findall(r"amdgcn:(gfx\w+)", gdb.run("set architecture"))
    assert "gfx906" in architectures, "it does not know the architecture amdgcn:gfx906"
    gdb.workbench.remark = f"it knows {' '.join(architectures)}"


def test_configured_with_dbgapi(gdb: Gdb) -> None:
    assert "--with-amd-dbgapi" in gdb.run("show configuration").split(), (
        "it was configured without amd-dbgapi"
    )


def test_dbgapi_is_loaded_and_fits(gdb: Gdb, session: Session) -> None:
    mapped = gdb.run("shell grep -m1 librocm-dbgapi /proc/$PPID/maps")
    library = re.search(r" (/.*/librocm-dbgapi\.so[.0-9]*)$", mapped, re.MULTILINE)
    assert library, "it has not loaded librocm-dbgapi"
    built_with = session.provenance.get("dbgapi", {})
    if built_with.get("private") and gdb.subject.prefix:
        assert library[1].startswith(gdb.subject.prefix), f"it loaded {library[1]}, and not its own copy"
    asked = gdb.run("set debug amd-dbgapi-lib log-level info", "starti", program="/bin/true")
    assert "attaching process_1" in asked, "amd-dbgapi did not attach to a new process"
    version = re.search(r"so\.(0\.[0-9]+\.[0-9]+)$", library[1])
    if version and "rocm" not in gdb.subject.banner.lower():
        fitting = DbgapiRange.known_for(gdb.version)
        assert fitting.admits(version[1]), f"amd-dbgapi {version[1]} does not go with GDB {gdb.version}"
    gdb.workbench.remark = f"it loaded {library[1].rpartition('/')[2]}"


def test_starts_with_its_own_dependencies(gdb: Gdb, session: Session) -> None:
    """The compilers in the testbed bring libraries of their own, which could hide one that is not declared."""
    if session.bare is None:
        pytest.skip("only a testbed that gdbproof makes has a bare twin")
    bare = Workbench(session.bare.join(), session, gdb.workbench.folder)
    result = bare.run([*gdb.argv, "-batch", "-ex=print 6 * 7"])
    gdb.workbench.transcript += bare.transcript
    assert result.output == "$1 = 42\n", f"with only what it depends on, GDB says: {result.output.strip()}"
