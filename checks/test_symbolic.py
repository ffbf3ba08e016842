"""What gdb-18-symbolic adds, beside the scripts gpu/work-items.gdb and gpu/callers.gdb."""

import re

import pytest
from oracle import counts_in, files_for
from oracle.kernels import make_kernel
from support import PROGRAMS, build, expect, line_of

from gdbproof.checking.plugin.gdb import Gdb

pytestmark = pytest.mark.only("symbolic")


@pytest.mark.level("binary")
def test_prologue_selftests(gdb: Gdb) -> None:
    output = gdb.run("maint selftest amdgpu-prologue")
    if "Selftests have been disabled" in output:
        pytest.skip("this GDB was configured without --enable-unit-tests")
    assert re.search(r"Ran [1-9]\d* unit tests, 0 failed", output), (
        "a selftest of the prologue analysis fails"
    )


@pytest.mark.level("gpu")
@pytest.mark.unconfirmed
@pytest.mark.time_factor(3)
def test_oracle(gdb: Gdb) -> None:
    """Step a kernel whose values are known. Nothing may be wrong, nor refused at a statement's start."""
    kernel = make_kernel(seed=1, functions=1)
    program = build(gdb.workdir, "hipcc", "known.hip", text=kernel.source)
    gdb.workdir.put(files_for(kernel, lanes=3, optimised=False))
    output = gdb.run("source judge.py", program=program)
    counts = counts_in(output)
    assert counts["values right"], "GDB did not step the kernel to its end"
    if fault := re.search(r"^(\w+ wrong|stacks short|values refused): .*", output, re.MULTILINE):
        pytest.fail(fault[0])
    assert counts["inactive refused"], "no lane was inactive"
    gdb.workdir.remark = f"{counts['values right']} values and {counts['stacks right']} stacks are right"


@pytest.mark.level("gpu")
@pytest.mark.unconfirmed
def test_mi_lanes(gdb: Gdb) -> None:
    line = line_of("work-items.hip", "in the branch")
    output = gdb.run_mi(
        f"1-file-exec-and-symbols {build(gdb.workdir, 'hipcc', 'work-items.hip')}",
        "2-exec-arguments variables",
        "3-break-insert -t -f variables",
        "4-exec-run",
        f'5-break-insert -c "item == 11" {line}',
        "6-exec-continue",
        "7-lane-info",
        "8-stack-list-variables --lane 19 --simple-values",
        "9-var-create rare @ rare",
        "10-thread-select -l 3 $_gthread",
        "11-var-update --all-values rare",
        "12-data-evaluate-expression --lane 4 item",
        '13-interpreter-exec console "lane 19"',
        "14-agent-info",
        "15-dispatch-info",
        "16-gdb-exit",
    )
    expect(
        output,
        {
            "name the lane of a stop": rf'^\*stopped,reason="breakpoint-hit".*line="{line}".*lane-id="11"',
            "list the lanes": r'^7\^done,lanes=\[\{id="0",state="I".*\{id="3",state="A".*\{id="20",state="U"',
            "list another lane's variables": r'^8\^done,variables=.*name="rare",type="int",value="190"',
            "stay in the selected lane": r'^9\^done,name="rare".*value="110"',
            "select a lane": r'^10\^done,new-thread-id="\d+",lane-id="3"',
            "update a variable object": r'^11\^done,changelist=\[\{name="rare",value="30"',
            "refuse an inactive lane": r'^12\^error,msg="lane 4 is inactive"',
            "announce the console's change of lane": r'^=thread-selected,id="\d+",lane-id="19"',
            "list the agents": r'^14\^done,agents=\[\{id="1",state="A".*current-agent-id="1"',
            "list the dispatch": r'^15\^done,dispatches=\[.*grid="\[10,4,1\]",workgroup="\[5,4,1\]"',
        },
    )


@pytest.mark.level("gpu")
@pytest.mark.unconfirmed
def test_opencl_variables(gdb: Gdb) -> None:
    """An OpenCL kernel shows its arguments and locals before and after a step, and its pointers work."""
    gdb.workdir.need("/usr/include/CL/cl.h", "/usr/lib/*/libamdocl64.so")
    program = build(gdb.workdir, "gcc", "opencl.c", "-lOpenCL")
    output = gdb.run(
        "set breakpoint pending on",
        "tbreak square_each",
        "run",
        "lane 2",
        "print *values@4",
        # From clang 22 the kernel only calls its body, so `next` would run all of that.
        "tbreak 9",
        "continue",
        "info locals",
        "next",
        "print square",
        "step",
        "print *own * 100 + *neighbour",
        "print *(int *) neighbour + neighbour[1]",
        "finish",
        "kill",
        # AMD's runtime drops a plain -g.
        program=[program, (PROGRAMS / "opencl-variables.cl").read_text(), "-O0 -Wf,-g"],
        env={"OCL_ICD_VENDORS": "libamdocl64.so"},
    )
    expect(
        output,
        {
            "show the kernel's argument": r"^\$1 = \{3, 5, 7, 11\}",
            "show its local memory": r"^tile = \{3, 5, 7, 11\}",
            "show its locals": r"^id = 2\npair = \{2, 7\}",
            "show a local after a step": r"^\$2 = 49$",
            "follow private and local pointers": r"^\$3 = 207$",
            "convert and index a local pointer": r"^\$4 = 18$",
            "show the returned value": r"Value returned is \$5 = 9$",
        },
    )
