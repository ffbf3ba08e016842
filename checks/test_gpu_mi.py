"""GDB/MI with waves, as front ends such as Linaro DDT use it."""

import pytest
from support import build, expect, line_of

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
            "disassemble the kernel": r'^8\^done,asm_insns=\[.*func-name="work_out.*inst="[sv]_',
            "make a variable object of a register": r'^9\^done,name="lanes".*value="1"',
            "announce the end of a step": rf'^\*stopped,reason="end-stepping-range".*line="{second}"',
            "let the kernel finish": r"the total is 42$",
            "announce a stop on the host": r'^\*stopped,reason="breakpoint-hit".*"job_done"',
        },
    )
