import re

import pytest

from gdbproof.causes.catalogue import catalogue
from gdbproof.checking.dejagnu import failures_in_context
from gdbproof.checking.plugin.limits import (
    Fault,
    Limit,
    all_known,
    judge_failure,
    known_failures,
    remark_on_pass,
)
from gdbproof.checking.plugin.scripts import all_scripts
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.gpu.provider import GpuDevice
from gdbproof.support.files import DATA


def test_limits_name_checks_that_exist():
    named = {check for limit in all_known() for check in limit.checks if check.startswith("gpu/")}
    existing = {f"gpu/{name}" for script in all_scripts() for name in script.checks}
    for module in (DATA / "checks").glob("test_gpu*.py"):
        functions = re.findall(r"^def test_(\w+)", module.read_text(), re.MULTILINE)
        existing |= {f"gpu/{name.replace('_', '-')}" for name in functions}
    assert named and {check for check in named if "dejagnu" not in check} <= existing


def test_no_limit_excuses_a_crash_or_a_hang():
    for limit in (each for each in all_known() if isinstance(each, Limit)):
        for symptom in limit.symptoms:
            assert not re.search(
                r"^\.\.\.|^GDB (crashed|was killed|did not finish|ended)|internal.error", symptom
            )
        for failure in ("GDB crashed: Fatal signal: Aborted", "GDB did not finish in 9 s"):
            assert not limit.describes("\n".join([failure, *limit.symptoms]))


def test_faults_name_causes_that_exist():
    assert {each.cause for each in all_known() if isinstance(each, Fault)} <= catalogue().causes.keys()


LIMIT = Limit(checks=(), symptoms=("FAIL: a...no such command",), reason="it lacks a")
PATCHED = Fault(checks=(), symptoms=("GDB crashed: b",), cause="frame-without-cfa-rule")
UNFIXED = Fault(checks=(), symptoms=("FAIL: c",), cause="gdb-hang", unfixed=True, below="19")


@pytest.mark.parametrize(
    ("failures", "status", "causes"),
    [
        (["FAIL: a\nno such command"], "known-limit", []),
        (["FAIL: a\nsomething else"], "failed", []),
        (["FAIL: a\nno such command", "FAIL: later"], "failed", []),
        (["GDB crashed: b"], "failed", ["frame-without-cfa-rule"]),
        (["FAIL: c"], "known-fault", ["gdb-hang"]),
        (["FAIL: a\nno such command", "FAIL: c"], "known-fault", ["gdb-hang"]),
        (["FAIL: c", "FAIL: later"], "failed", ["gdb-hang"]),
    ],
)
def test_each_failure_needs_its_own_excuse_and_a_fault_with_a_patch_has_none(failures, status, causes):
    found, _, named = judge_failure([LIMIT, PATCHED, UNFIXED], failures[0], failures)
    assert (found, named) == (status, causes)


def test_an_unfixed_fault_is_bounded_by_version():
    with pytest.raises(ValueError, match="needs `below`"):
        Fault(checks=(), symptoms=(), cause="gdb-hang", unfixed=True)


def test_a_pass_is_a_surprise_only_where_a_failure_is_excused():
    assert remark_on_pass([PATCHED]) == ""
    assert remark_on_pass([LIMIT]).startswith("unexpectedly passes, despite the known limit: it lacks a")
    assert remark_on_pass([UNFIXED]).startswith("unexpectedly passes, despite the known fault")


def test_each_fail_of_gdbs_own_test_comes_with_its_own_lines_of_the_log(tmp_path):
    filler = "PASS: gdb.rocm/t.exp: fine\n" * 8
    log = f"first cause\nFAIL: gdb.rocm/t.exp: step\n{filler}second cause\n(gdb) FAIL: gdb.rocm/t.exp: step\n"
    (tmp_path / "gdb.log").write_text(log)
    first, second = failures_in_context(["FAIL: step"] * 2, tmp_path / "gdb.log")
    assert first == "FAIL: step\nfirst cause\n"
    assert second.endswith("second cause\n") and "first cause" not in second


@pytest.mark.parametrize(
    ("check", "version", "flavour", "gpu", "limited"),
    [
        ("gpu/watchpoint", "17.2", "upstream", GpuDevice("gfx90a"), True),
        ("gpu/watchpoint", "18.0.50.20260101-git", "upstream", GpuDevice("gfx90a"), False),
        ("gpu/watchpoint", "14.2", "rocgdb", GpuDevice("gfx90a"), False),
        ("gpu/precise-memory-on", "18.1", "rocgdb", GpuDevice("gfx90a", precise_memory=False), True),
        ("gpu/precise-memory-on", "18.1", "rocgdb", GpuDevice("gfx906", precise_memory=True), False),
        ("gpu/precise-memory-on", "18.1", "rocgdb", GpuDevice("gfx906"), False),
        ("code-object/disassembly", "16.3", "upstream", GpuDevice("gfx942"), True),
        ("code-object/disassembly", "16.3", "upstream", GpuDevice("gfx90a"), False),
        ("code-object/disassembly", "18.1", "upstream", GpuDevice("gfx942"), False),
    ],
)
def test_limits_go_by_version_flavour_and_gpu(check, version, flavour, gpu, limited):
    gdb_info = GdbInfo(version=version, flavour=flavour, architectures=(), featureless=False)
    assert bool(known_failures(check, gdb_info, [gpu])) is limited


@pytest.mark.parametrize(
    "check", ["gpu/kernel-variables", "gpu/lanes", "gpu/finish", "gpu/backtrace-callers"]
)
def test_a_gdb_with_lanes_has_no_excuse_for_a_lost_variable_or_frame(check):
    gpus = [GpuDevice("gfx906")]
    (limit,) = known_failures(check, GdbInfo(version="18.1"), gpus)
    assert "gdb-18-symbolic" in limit.reason
    assert known_failures(check, GdbInfo(version="18.1", features=("lanes",)), gpus) == []
