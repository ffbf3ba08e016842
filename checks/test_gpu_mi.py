"""GDB/MI with waves, as front ends such as Linaro DDT use it."""

import re
from dataclasses import replace

import pytest
from support import build, expect, line_of, sources

from gdbproof.checking.plugin.gdb import Gdb

pytestmark = [pytest.mark.level("gpu"), pytest.mark.unconfirmed]


def test_mi(gdb: Gdb) -> None:
    first, second = (line_of("kernels.hip", marker) for marker in ("the first line", "the second line"))
    output = gdb.run_mi(
        f"1-file-exec-and-symbols {build(gdb.workdir, 'hipcc', 'kernels.hip')}",
        "2-exec-arguments work",
        "3-break-insert -f work_out",
        "4-exec-run",
        "5-thread-info",
        "6-stack-list-frames",
        "7-data-list-register-names",
        "8-data-disassemble -s $pc -e $pc+16 -- 0",
        "9-var-create lanes * $exec",
        "10-exec-next",
        "11-break-insert job_done",
        "12-exec-continue",
        "13-gdb-exit",
    )
    expect(
        output,
        {
            "announce a code object": r'^=library-loaded,.*host-name="file://\S*/kernels#offset=',
            "announce a wave's breakpoint": r'^\*stopped,reason="breakpoint-hit".*"work_out".*arch="amdgcn:',
            "list the wave": r'^5\^done,threads=.*target-id="AMDGPU Wave [\d:]+ \(0,0,0\)/0"',
            "list the wave's frame": rf'^6\^done,stack=\[frame=\{{level="0".*func="work_out".*line="{first}"',
            "list the wave's registers": r'^7\^done,register-names=\[.*"v0".*"s0".*"pc"',
            "disassemble the kernel": r'^8\^done,asm_insns=\[.*func-name="work_out.*inst="[a-z]+_',
            "make a variable object of a register": r'^9\^done,name="lanes".*value="1"',
            "announce the end of a step": rf'^\*stopped,reason="end-stepping-range".*line="{second}"',
            "let the kernel finish": r"the total is 42$",
            "announce a stop on the host": r'^\*stopped,reason="breakpoint-hit".*"job_done"',
        },
    )


def test_mi_interrupt(gdb: Gdb) -> None:
    """In non-stop mode, an interrupt stops every running wave, and forgets one that has ended meanwhile."""
    gdb.workdir.put(sources("converse.sh"))
    output = replace(gdb, launcher=["sh", "converse.sh", *gdb.launcher]).run_mi(
        f"1-file-exec-and-symbols {build(gdb.workdir, 'hipcc', 'kernels.hip')}",
        "2-exec-arguments spin-on",
        "3-gdb-set mi-async on",
        "4-gdb-set non-stop on",
        "5-break-insert -t -f work_out",
        "6-exec-run",
        r"await 1 ^\*stopped|^6\^error",
        "7-thread-info",
        "8-exec-continue --all",
        r"await 1 waves are left|^8\^error",
        "9-exec-interrupt --all",
        r'await 8 ^\*stopped.*"keep_spinning"',
        "10-thread-info",
        "11-gdb-exit",
    )
    before, after = (re.findall(rf"^{number}\^done,threads=.*", output, re.MULTILINE) for number in (7, 10))
    assert before and before[0].count('"AMDGPU ') == 9, "GDB did not list the nine waves"
    assert '"kernels",state="running"}' not in before[0], "GDB did not say which core each host thread is on"
    assert after and after[0].count('"AMDGPU ') == 8, "GDB did not list the eight waves that are left"
    assert "=thread-created" not in output.partition("\n9^done")[2], "GDB announced the ended wave again"
