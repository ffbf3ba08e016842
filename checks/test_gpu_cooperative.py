"""A kernel whose work-groups wait for each other, which not every GPU or driver can launch."""

import pytest
from support import build, expect

from gdbproof.checking.plugin.gdb import Gdb

pytestmark = [pytest.mark.level("gpu"), pytest.mark.unconfirmed]


def test_cooperative_launch(gdb: Gdb) -> None:
    program = build(gdb.workdir, "hipcc", "sharing.hip", "-O1")
    commands = ("set breakpoint pending on", "tbreak grid_has_met", "run", "info threads", "continue")
    output = gdb.run(*commands, program=[program, "cooperative"])
    if "there is no cooperative launch" in output:
        pytest.skip("this GPU offers no cooperative launch under a debugger")
    expect(
        output,
        {
            "stop a wave between two barriers of its grid": r"hit Temporary breakpoint 1, meet_across_grid",
            "list both work-groups": r"^. +\d+ +AMDGPU .*\(([01]),0,0\)(?s:.*)AMDGPU .*\((?!\1)[01],0,0\)",
            "let the kernel finish": r"^the total is 21$(?s:.*)exited normally",
        },
    )
