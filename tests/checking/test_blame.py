"""A failure that is the machine's or the compiler's is not the GDB's, nor one that a check asks for."""

import sys
from types import SimpleNamespace

import pytest

from gdbproof.checking.plugin.blame import MemoryState, machines_fault
from gdbproof.checking.plugin.workdir import Hang
from gdbproof.support.machine import Completed

EXITED = "[Inferior 1 (process 1) exited normally]\n"
FAULT = "Memory access fault by GPU node-1 (Agent handle: 0x5500) on address (nil)."
# Runs a command under a seccomp filter that answers ptrace with EPERM.
DENY_PTRACE = """\
import ctypes, os, platform, struct, sys
ptrace = {"x86_64": 101, "aarch64": 117, "ppc64le": 26}[platform.machine()]
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, ptrace), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.mark.slow
def test_denied_ptrace(verify, fake_gdb, tmp_path):
    (tmp_path / "deny.py").write_text(DENY_PTRACE)
    gdb = fake_gdb(before=f'exec {sys.executable} {tmp_path}/deny.py /usr/bin/gdb "$@"')
    run = verify(gdb, "-k", "host/ordinary or host/until or host/breakpoints")
    assert (run.code, list(run.statuses.values())) == (4, ["error"] * 3)
    assert "SYS_PTRACE" in run.report["error"]["hint"]


@pytest.mark.slow
def test_sigkill_comes_from_outside_and_is_never_recorded(verify, scenario, tmp_path):
    program = "#include <signal.h>\nint main(void) { raise(SIGKILL); }"
    scenario({"main.c": "int main(void) {}", "s.gdb": "shell kill -KILL $PPID"}, "mine-too")
    options = scenario({"main.c": program, "s.gdb": "run"})
    run = verify("/usr/bin/gdb", *options, "--scenario=mine-too", "--update-goldens")
    assert (run.code, list(run.statuses.values())) == (4, ["error"] * 2)
    assert all("killed from outside" in check["reason"] for check in run.checks.values())
    assert not list(tmp_path.glob("mine*/*.txt"))


def reading(text):
    return SimpleNamespace(run=lambda argv: Completed(0, text))


@pytest.mark.parametrize(
    ("now", "error", "output", "reason"),
    [
        ("oom_kill 3\nmax 90\nlimit 134217728", None, "", "at its limit of 128 MiB"),
        ("oom_kill 3\nlimit max", None, "", "ran out of memory"),
        ("oom_kill 2\nmax 90\nlimit 134217728", Hang(), "", "at its limit of 128 MiB"),
        ("oom_kill 2\naddress_space 204800", None, "virtual memory exhausted", "ulimit -v of 200 MiB"),
        ("oom_kill 2\nmax 90\nlimit 134217728", None, "$1 = 6", None),
        ("oom_kill 2\nmax 90\nlimit 9223372036854771712", Hang(), "", None),
        (
            "oom_kill 2\naddress_space unlimited",
            None,
            "utils.c:7: internal-error: virtual memory exhausted",
            None,
        ),
    ],
)
def test_a_memory_limit_is_blamed_only_if_it_struck_during_the_run(now, error, output, reason):
    before = MemoryState.of(reading("oom_kill 2\nmax 5"))
    fault = machines_fault(reading(now), before, error, output, (), traced=False)
    assert reason in fault.message if reason else fault is None


@pytest.mark.slow
def test_a_fault_is_a_cause_only_if_the_golden_does_not_expect_it(verify, scenario):
    files = {"main.c": f'#include <stdio.h>\nint main(void) {{ puts("{FAULT}"); }}', "s.gdb": "run"}
    scenario(files | {"out.txt": f"{FAULT}\nsomething else\n{EXITED}"}, "mine-expects")
    options = scenario(files | {"out.txt": EXITED})
    run = verify("/usr/bin/gdb", *options, "--scenario=mine-expects")
    causes = {name: [each["cause"] for each in check["findings"]] for name, check in run.checks.items()}
    assert (run.code, causes) == (1, {"host/mine": ["gpu-memory-fault"], "host/mine-expects": []})


@pytest.mark.slow
def test_the_fault_that_a_built_in_check_provokes_is_no_cause(verify, fake_gdb):
    gdb = fake_gdb(before=f'case "$*" in *source*) exec echo "{FAULT}" ;; esac')
    run = verify(gdb, "--launcher=env", "-k", "gpu/signal-segv or gpu/signal-bus")
    assert (run.code, [check["findings"] for check in run.checks.values()]) == (1, [[], []])


@pytest.mark.slow
@pytest.mark.parametrize(("clang", "spared"), [("17", True), ("21", False)])
def test_only_clang_17_gets_its_flag_and_the_report_says_so(
    verify, fake_gdb, scenario, monkeypatch, clang, spared
):
    monkeypatch.setenv("CLANG", clang)
    program = "int main() {\n#ifndef SPARED\nreturn 1;\n#endif\n}"
    run = verify(
        fake_gdb(), "--launcher=env", *scenario({"main.hip": program, "s.gdb": "run", "out.txt": EXITED})
    )
    assert (run.code == 0, "-mllvm -optimize-regalloc" in run.stdout) == (spared, spared)
    assert ("hipcc_flags" in run.report["provenance"]["testbed"]) is spared


@pytest.mark.slow
def test_a_gdb_that_is_killed_as_it_starts(verify, fake_gdb):
    run = verify(fake_gdb(before="kill -KILL $$"))
    assert (run.code, run.checks) == (4, {})
