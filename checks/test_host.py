"""Debugging on the CPU must work as well as it does without the feature. See also host/ and scenarios/."""

import re

import pytest
from support import build, expect, line_of, sources

from gdbproof.checking.plugin.gdb import Gdb

pytestmark = pytest.mark.level("host")

RESULT_LINE = line_of("ordinary.c", "the result")


def test_ordinary_program(gdb: Gdb) -> None:
    commands = [f"break {RESULT_LINE}", "run", "print to", "print across * up", "bt", "finish", "continue"]
    expect(
        gdb.run(*commands, program=build(gdb.workdir, "gcc", "ordinary.c")),
        {
            "stop at a breakpoint": rf"^Breakpoint 1, distance .*:{RESULT_LINE}$",
            "print a structure as {x = 11, y = 34}": r"^\$1 = \{x = 11, y = 34\}$",
            "compute 10 * 32 as 320": r"^\$2 = 320$",
            "find main in the backtrace": r"^#1 .* in main \(\)",
            "show the returned 42": r"^Value returned is \$3 = 42$",
            "let the program print its result": r"^42 blocks$",
            "report the exit code 3": r"exited with code 03\]",
        },
    )


def test_attach(gdb: Gdb) -> None:
    program = build(gdb.workdir, "gcc", "waiting.c")
    with gdb.workdir.background([program]) as waiter:
        waiting = waiter.wait_for(r"process (\d+) is waiting")
        assert waiting, f"the program to attach to did not start: {waiter.ending}"
        output = gdb.run(f"attach {waiting[1]}", "bt", "print desk", "set variable ticket = 58", "detach")
        if "ptrace: Operation not permitted" in output:
            pytest.skip("this testbed forbids attaching to a process (see kernel.yama.ptrace_scope)")
        expect(
            output,
            {
                "attach to a running program and find its main": r"^#\d+ .*\bmain \(\) at ",
                "read 17 from the attached program": r"^\$1 = 17$",
                "detach": r"\) detached\]$",
            },
        )
        assert waiter.wait_for("released with ticket 58\n"), (
            f"the program did not go on with the value that GDB wrote: {waiter.ending}"
        )


def test_core_file(gdb: Gdb) -> None:
    fault = line_of("crashing.c", "the fault")
    write = ["run", "generate-core-file dump", "kill"]
    read = ["core-file dump", "up", "print note", "print sizes"]
    expect(
        gdb.run(*write, *read, program=build(gdb.workdir, "gcc", "crashing.c")),
        {
            "stop at the program's SIGSEGV": r"^Program received signal SIGSEGV",
            "write a core file": r"^Saved corefile dump$",
            "end the program": r"\) killed\]$",
            "find the signal in the core file": r"^Program terminated with signal SIGSEGV",
            "find the faulting line in the core file": rf"store \(where=0x0, value=116\) at \S+:{fault}$",
            "read the heap from the core file": r'^\$1 = 0x\w+ "on the heap"$',
            "read the stack from the core file": r"^\$2 = \{2, 3, 5\}$",
        },
    )


def test_watchpoints(gdb: Gdb) -> None:
    software = ["set can-use-hw-watchpoints 0", "watch balance", "continue", "delete"]
    hardware = ["set can-use-hw-watchpoints 1", "watch balance", "continue", "delete", "rwatch balance"]
    output = gdb.run(
        "start", *software, *hardware, "continue", program=build(gdb.workdir, "gcc", "account.c")
    )
    in_software = r"^Watchpoint 2: balance\s+Old value = 100\nNew value = 70\npay \(amount=30\)"
    expect(output, {"see 100 become 70 with a software watchpoint": in_software})
    if re.search(r"Couldn't (?:read|write) debug register", output):
        pytest.skip("this testbed has no debug registers, so only software watchpoints were shown")
    expect(
        output,
        {
            "see 70 become 25 with a hardware watchpoint": (
                r"^Hardware watchpoint 3: balance\s+Old value = 70\nNew value = 25\npay \(amount=45\)"
            ),
            "stop at a read watchpoint": r"^Hardware read watchpoint 4: balance\s+Value = 25\n.*audit \(\)",
        },
    )


def test_mi(gdb: Gdb) -> None:
    """What a front end sends to fill its views, with tokens to pair the replies."""
    output = gdb.run_mi(
        f"1-file-exec-and-symbols {build(gdb.workdir, 'gcc', 'ordinary.c')}",
        f"2-break-insert ordinary.c:{RESULT_LINE - 1}",
        "3-exec-run",
        "4-thread-info",
        "5-stack-list-frames",
        "6-var-create place * to",
        "7-var-list-children --all-values place",
        "8-exec-next",
        "9-stack-list-variables --simple-values",
        "10-var-assign place.y 5",
        "11-var-update --all-values *",
        "12-exec-finish",
        "13-data-evaluate-expression nonsense",
        "14-exec-continue",
        "15-gdb-exit",
    )
    expect(
        output,
        {
            "load a program through GDB/MI": r"^1\^done$",
            "answer -break-insert": rf'^2\^done,bkpt=\{{number="1".*line="{RESULT_LINE - 1}"',
            "announce a breakpoint's hit": r'^\*stopped,reason="breakpoint-hit".*func="distance"',
            "answer -thread-info": r'^4\^done,threads=\[\{id="1".*state="stopped"',
            "answer -stack-list-frames": r'^5\^done,stack=.*func="distance".*level="1".*func="main"',
            "make a variable object": r'^6\^done,name="place",numchild="2".*type="struct point"',
            "list a variable object's children": r'^7\^done.*"place.x".*value="11".*"place.y".*value="34"',
            "announce the end of a step": rf'^\*stopped,reason="end-stepping-range".*line="{RESULT_LINE}"',
            "answer -stack-list-variables": r'^9\^done.*\{name="up",type="int",value="32"\}',
            "report a changed variable object": r'^11\^done,changelist=\[\{name="place.y",value="5"',
            "announce a returned value": r'^\*stopped,reason="function-finished".*return-value="42"',
            "answer a bad expression with an error record": r'^13\^error,msg="No symbol',
            "announce the program's exit": r'^\*stopped,reason="exited",exit-code="03"',
            "answer -gdb-exit": r"^15\^exit$",
        },
    )


def test_tui(gdb: Gdb) -> None:
    workdir = gdb.workdir
    workdir.need("tmux")
    program = build(workdir, "gcc", "ordinary.c")
    workdir.put(sources("terminal.sh"))
    command = [*gdb.argv, "-tui", "-ex=layout split", f"-ex=break {RESULT_LINE - 1}", program]
    screen = workdir.run(
        ["sh", "terminal.sh", *command], stdin="run\nnext\nprint up\n", name="GDB's TUI"
    ).output
    assert not re.search("TUI mode is not supported|unrecognized option", screen), "this GDB has no TUI"
    expect(
        screen,
        {
            "show the source in the TUI": r"static int distance\(",
            "mark the breakpoint in the TUI": rf"B\+ +0*{RESULT_LINE - 1} +int up = ",
            "mark the current line in the TUI": rf"> *0*{RESULT_LINE} +return across \+ up;",
            "mark the current instruction in the TUI": r"> *0x\w+ <distance\+\d+> +[a-z]",
            "name the function and the line in the TUI's status bar": rf"In: distance +L{RESULT_LINE} ",
            "print a value in the TUI": r"^\$1 = 32$",
        },
    )
