import pytest

from gdbproof.checking.plugin.limits import all_limits, known_limits
from gdbproof.checking.plugin.scripts import all_scripts
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.gpu.provider import GpuDevice


def test_limits_name_checks_that_exist():
    named = {check for limit in all_limits() for check in limit.checks if check.startswith("gpu/")}
    existing = {f"gpu/{name}" for script in all_scripts() for name in script.checks}
    assert named and {check for check in named if "dejagnu" not in check} <= existing


@pytest.mark.parametrize(
    ("failure", "excused"),
    [
        ("GDB crashed: internal-error: register_type: Assertion `regnum >= 0 && regnum < 9' failed.", True),
        ("GDB crashed: internal-error: register_size: Assertion `regnum >= 0 && regnum < 9' failed.", False),
        ("GDB crashed: Recursive internal problem.", False),
        ("GDB was killed by signal 9", False),
        ('`generate-core-file wave.core` did not print "Saved corefile wave.core"', False),
    ],
)
def test_the_limit_of_core_files_is_one_assertion(failure, excused):
    limits = known_limits("gpu/core-file", GdbInfo(version="18.1"), [GpuDevice("gfx906")])
    assert any(limit.excuses(failure) for limit in limits) is excused


@pytest.mark.parametrize(
    ("log", "excused"), [("Couldn't get architecture for wave_20", True), ("Cannot access memory", False)]
)
def test_a_limit_of_gdbs_own_test_goes_by_its_log(log, excused):
    check = "gpu/dejagnu[gdb.rocm/code-object-load-while-breakpoint-hit.exp]"
    (limit,) = known_limits(check, GdbInfo(version="18.1"), [GpuDevice("gfx906")])
    assert limit.excuses(f"FAIL: continue until exit at continue to end (1 PASS, 1 FAIL)\n{log}") is excused


def test_no_other_limit_excuses_a_crash_or_a_hang():
    for limit in all_limits():
        for failure in ("GDB crashed: Fatal signal: Aborted", "GDB did not finish in 9 s"):
            assert not limit.excuses("\n".join([failure, *limit.symptoms]))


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
    assert bool(known_limits(check, gdb_info, [gpu])) is limited


@pytest.mark.parametrize(
    "check", ["gpu/kernel-variables", "gpu/lanes", "gpu/finish", "gpu/backtrace-callers"]
)
def test_a_gdb_with_lanes_has_no_excuse_for_a_lost_variable_or_frame(check):
    gpus = [GpuDevice("gfx906")]
    (limit,) = known_limits(check, GdbInfo(version="18.1"), gpus)
    assert "gdb-18-symbolic" in limit.reason
    assert known_limits(check, GdbInfo(version="18.1", features=("lanes",)), gpus) == []
