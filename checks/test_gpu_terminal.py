"""A wave, debugged on a terminal that GDB and the program share."""

import pytest
from support import build, expect, sources

from gdbproof.checking.plugin.gdb import Gdb

pytestmark = [pytest.mark.level("gpu"), pytest.mark.unconfirmed]


def test_ctrl_c(gdb: Gdb) -> None:
    """Ctrl-C stops a wave that runs alone under scheduler-locking, and then a program that runs whole."""
    workdir = gdb.workdir
    workdir.need("tmux")
    program = build(workdir, "hipcc", "corners.hip", "-O1")
    workdir.put(sources("terminal.sh"))
    commands = (
        "tbreak keep_spinning",
        "run spin",
        "set scheduler-locking on",
        "continue ^C",
        "set scheduler-locking off",
        "continue ^C",
    )
    command = ["sh", "terminal.sh", *gdb.argv, "-ex=set breakpoint pending on", program]
    screen = workdir.run(command, stdin="".join(f"{each}\n" for each in commands), name="GDB").output
    expect(
        screen,
        {
            "stop the lone wave at Ctrl-C": r"^Continuing\.\n(?s:.*?)keep_spinning \(",
            "leave Ctrl-C to the program again": r"^Continuing\.\n(?s:.*?)received signal SIGINT",
        },
    )
