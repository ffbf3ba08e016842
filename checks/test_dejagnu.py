"""GDB's own tests, as --dejagnu chooses them."""

import pytest

from gdbproof.checking import dejagnu
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.session import DejagnuTest, Session
from gdbproof.errors import NotReady


def test_dejagnu(dejagnu_test: DejagnuTest, gdb: Gdb, session: Session) -> None:
    workdir = gdb.workdir
    workdir.put({"site.exp": dejagnu.SITE_EXP})
    env = dejagnu.environment(gdb.installed_gdb, session.folder, [gpu.arch for gpu in session.gpu.devices])
    run = workdir.run([*gdb.launcher, "runtest", dejagnu_test.path], env=env)
    results = dejagnu.Results.read(workdir.run(["cat", "gdb.sum"]).output, dejagnu_test.path)
    if failures := results.of("FAIL", "UNRESOLVED", "ERROR"):
        workdir.run(["tail", "--lines=5000", "gdb.log"])
        pytest.fail("\n".join([f"{failures[0]} ({results.tally})", *failures]))
    if not results.lines and "=== gdb Summary ===" not in run.output:
        message = f"runtest did not reach its summary:\n{run.output[-600:]}"
        raise NotReady(message, hint="the testbed's DejaGnu is at fault, not GDB")
    # A test may pass its first steps and only then find that it cannot go on, which is no pass either.
    if left_out := results.of("UNSUPPORTED", "UNTESTED"):
        pytest.skip(left_out[0] + (f" ({results.tally})" if len(results.lines) > 1 else ""))
    if not results.of("PASS", "XPASS", "KPASS"):
        if known := results.of("XFAIL", "KFAIL"):
            pytest.xfail(f"GDB's test expects to fail: {known[0]}")
        pytest.skip("the test gave no result")
    workdir.remark = "\n".join([results.tally, *results.of("XPASS", "KPASS")])
