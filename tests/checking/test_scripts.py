"""Reading the scripts of checks/, and judging a session by them."""

from collections import Counter

import pytest

from gdbproof.checking.plugin.scripts import Script, ScriptCheck, all_scripts, find_pattern
from gdbproof.transcript.scripts import marker

SCRIPT = """\
# check first: a sum.
print 1 + 1
# expect:  = 2<end>
x 0
# error: Cannot access memory

# check second: a stop.
continue
# never: exited
kill
"""
OUTPUTS = {
    0: "$1 = 2\n",
    1: "0.gdb:4: Error in sourced command file:\nCannot access memory at address 0x0\n",
    2: "Breakpoint 1, main ()",
    3: "",
}


@pytest.fixture
def checks(tmp_path):
    (tmp_path / "script.gdb").write_text(SCRIPT)
    script = Script.read(tmp_path / "script.gdb", "host")
    return [ScriptCheck(script, name) for name in script.checks]


@pytest.mark.parametrize(
    ("changes", "problems"),
    [
        ({}, [None, None]),
        ({0: "$1 = 23"}, ['`print 1 + 1` did not print " = 2<end>"', None]),
        ({1: "0x0: 7"}, ['`x 0` did not print "Cannot access memory"', None]),
        ({2: "exited"}, [None, '`continue` printed "exited"']),
        ({3: "Error in sourced command file:\nNo.\n"}, [None, "`kill` failed: No."]),
        ({3: None}, [None, "GDB ended before `kill`"]),
        (dict.fromkeys(OUTPUTS), ["GDB ended before `print 1 + 1`", "GDB ended before `continue`"]),
    ],
)
def test_each_check_is_judged_by_its_own_commands(checks, changes, problems):
    outputs = {number: text for number, text in (OUTPUTS | changes).items() if text is not None}
    found = [check.problem(outputs) for check in checks]
    assert [problem and problem.partition("\n")[0] for problem in found] == problems


def test_a_warning_that_the_library_failed_is_always_wrong(checks):
    assert checks[1].problem(OUTPUTS | {2: "warning: Couldn't read register v0"})


def test_the_last_check_is_judged_by_how_gdb_exits(checks):
    assert [check.is_finished(OUTPUTS) for check in checks] == [True, False]


def test_a_checks_own_part_of_the_session(checks):
    script = checks[1].script
    assert script.check_at(2) == checks[1]
    assert script.session(OUTPUTS, checks[1].numbers) == "(gdb) continue\nBreakpoint 1, main ()\n(gdb) kill\n"


def test_a_block_is_one_step(tmp_path):
    (tmp_path / "script.gdb").write_text("# check a: b.\ncommands\nbt\nend\nrun\n# expect: #0\n")
    (part,) = Script.read(tmp_path / "script.gdb", "host").parts()
    assert part == f"{marker(0)}\ncommands\nbt\nend\n{marker(1)}\nrun\n"


def test_a_mistyped_mark_is_no_comment(tmp_path):
    (tmp_path / "script.gdb").write_text(SCRIPT.replace("never:", "nevr:"))
    with pytest.raises(ValueError, match="unknown mark"):
        Script.read(tmp_path / "script.gdb", "host")


def test_every_check_has_its_own_id_and_expects_something():
    checks = [(f"{s.level}/{name}", steps) for s in all_scripts() for name, steps in s.checks.items()]
    assert max(Counter(name for name, _ in checks).values()) == 1
    assert [name for name, steps in checks if not any(step.expect for step in steps)] == []


@pytest.mark.parametrize(
    ("line", "found"),
    [
        # The first three follow the format strings of GDB 17, GDB 18 and ROCgdb.
        ("[Switching to AMDGPU Wave 1:1:1:1 (0,0,0)/0]", True),
        ("[Switching to thread 5 (AMDGPU Wave 1:1:1:1 (0,0,0)/0)]", True),
        ("[Switching to thread 5, lane 0 (AMDGPU Lane 1:1:1:1/0 (0,0,0)[0,0,0])]", True),
        ("[Switching to Thread 0x7ffff7a00000 (LWP 7)]", False),
        ("AMDGPU Wave 1:1:1:1 (0,0,0)/0 [Switching to ", False),
    ],
)
def test_a_pattern_has_gaps_and_placeholders(line, found):
    assert find_pattern("[Switching to ...<wave>", line) is found
