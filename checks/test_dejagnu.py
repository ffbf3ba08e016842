"""GDB's own tests, as --dejagnu chooses them."""

import re
from pathlib import Path

import pytest

from gdbproof.checking import dejagnu
from gdbproof.checking.plugin.fixtures import DEJAGNU_RUN, MissingFromTestbed
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.limits import Failures
from gdbproof.checking.plugin.workdir import Workdir
from gdbproof.checking.session import DejagnuRun, DejagnuTest, Session
from gdbproof.errors import NotReady

NO_GPU_OR_COMPILER = re.compile(
    r"no suitable amdgpu targets|failed to compile hip|allow_(ada|d|fortran|go|rust)_tests"
)
MISSING_COMPILER = r"compile failed.*(Can't find|not found|couldn't execute)"
TRY_COMPILER = "echo '#include <stdio.h>\nint main(void) {}' | gcc -x c -o probe -"


# A file may compile several programs and start GDB dozens of times.
@pytest.mark.time_factor(5)
def test_dejagnu(
    request: pytest.FixtureRequest, dejagnu_test: DejagnuTest, gdb: Gdb, session: Session
) -> None:
    workdir = gdb.workdir
    workdir.provoked |= {"ptrace-denied", "trace-failed"}  # Some tests attach where they may not.
    env = dejagnu.environment(gdb.installed_gdb, session.folder, session.gpu)
    if workdir.machine.run(["setarch", "--addr-no-randomize", "true"]).exit_code == 1:
        if dejagnu_test.needs_personality:
            pytest.skip("this testbed blocks personality(), so no GDB can turn off address randomisation")
        env["NO_PERSONALITY"] = "1"
    workdir.put({"site.exp": (dejagnu.SUPPORT / "site.exp").read_bytes()})
    output = workdir.run([*gdb.launcher, "runtest", dejagnu_test.path], env=env).output
    summary = workdir.run(["cat", "gdb.sum"]).output
    results = dejagnu.Results.read(summary)
    if not results.lines and "=== gdb Summary ===" not in output:
        message = f"runtest did not reach its summary:\n{output[-600:]}"
        raise NotReady(message, hint="the testbed's DejaGnu is at fault, not GDB")
    log = Path(session.scratch, f"{Path(workdir.folder).name}.log")
    workdir.machine.get(f"{workdir.folder}/gdb.log", log)
    request.node.stash[DEJAGNU_RUN] = DejagnuRun(gdb.installed_gdb.label, summary, str(log))
    judge(results, log, workdir)


def judge(results: dejagnu.Results, log: Path, workdir: Workdir) -> None:
    if failures := results.of(*dejagnu.FAILURES):
        workdir.run(["tail", "--lines=5000", "gdb.log"])
        each = dejagnu.failures_in_context(failures, log)
        lead_up = each[0].partition("\n")[2]
        raise Failures("\n".join([f"{failures[0]} ({results.tally})", *failures[1:], lead_up]), each)
    # A test may pass its first steps and only then find that it cannot go on, which is no pass either.
    if left_out := results.of("UNSUPPORTED", "UNTESTED"):
        reason = left_out[0] + (f" ({results.tally})" if len(results.lines) > 1 else "")
        if NO_GPU_OR_COMPILER.search(reason) or lacks_a_compiler(workdir):
            raise MissingFromTestbed(reason)
        pytest.skip(reason)
    if not results.of("PASS", "XPASS", "KPASS"):
        if known := results.of("XFAIL", "KFAIL"):
            pytest.xfail(f"GDB's test expects to fail: {known[0]}")
        pytest.skip("the test gave no result")
    workdir.remark = "\n".join([results.tally, *results.of("XPASS", "KPASS")])


def lacks_a_compiler(workdir: Workdir) -> bool:
    """A test that does not compile may only need a feature that a working compiler lacks."""
    failures = workdir.run(["grep", "--text", "compile failed", "gdb.log"]).output
    if re.search(MISSING_COMPILER, failures, re.MULTILINE):
        return True
    return bool(failures) and not workdir.run(["sh", "-c", TRY_COMPILER]).ok
