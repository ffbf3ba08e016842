"""Reading the scripts of checks/, and judging a session by them."""

from collections import Counter

import pytest

from gdbproof.checking.plugin.scripts import Script, ScriptCheck, all_scripts, find_pattern, last_part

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
SESSION = """\
(gdb) print 1 + 1
$1 = 2
(gdb) x 0
0.gdb:4: Error in sourced command file:
Cannot access memory at address 0x0
# end of check
(gdb) continue
Breakpoint 1, main ()
(gdb) kill
# end of check
"""


@pytest.fixture
def checks(tmp_path):
    (tmp_path / "script.gdb").write_text(SCRIPT)
    script = Script.read(tmp_path / "script.gdb", "host")
    return [ScriptCheck(script, name) for name in script.checks]


@pytest.mark.parametrize(
    ("old", "new", "problems"),
    [
        ("", "", [None, None]),
        ("$1 = 2", "$1 = 23", ['`print 1 + 1` did not print " = 2<end>"', None]),
        ("Cannot access", "0x0: 7", ['`x 0` did not print "Cannot access memory"', None]),
        ("Breakpoint 1,", "exited", [None, '`continue` printed "exited"']),
        ("(gdb) kill\n", "(gdb) kill\nError in sourced command file:\nNo.\n", [None, "`kill` failed: No."]),
        ("(gdb) kill\n# end of check\n", "", [None, "GDB ended before `kill`"]),
        (SESSION, "", ["GDB ended before `print 1 + 1`", "GDB ended before `continue`"]),
    ],
)
def test_each_check_is_judged_by_its_own_commands(checks, old, new, problems):
    found = [check.problem(SESSION.replace(old, new)) for check in checks]
    assert [problem and problem.partition("\n")[0] for problem in found] == problems


def test_a_warning_that_the_library_failed_is_always_wrong(checks):
    assert checks[1].problem(SESSION.replace("Breakpoint 1,", "warning: Couldn't read register v0"))


def test_the_last_check_answers_for_how_gdb_exits(checks):
    assert checks[0].session_until_end(SESSION) == SESSION[: SESSION.index("(gdb) continue")]
    assert checks[1].session_until_end(SESSION) is None


def test_causes_are_looked_for_in_a_checks_own_part(checks):
    assert last_part(SESSION) == "(gdb) continue\nBreakpoint 1, main ()\n(gdb) kill"
    assert "continue" not in last_part(checks[0].session_until_end(SESSION))
    assert last_part(f"{SESSION}Fatal signal\n") == "Fatal signal\n"
    assert last_part("no script\n") == "no script\n"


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
