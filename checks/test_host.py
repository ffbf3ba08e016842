"""The feature must cost the host debugger nothing."""

import pytest
from support import line_of, sources

from gdbproof.verify.gdb import Gdb

pytestmark = pytest.mark.level("host")


def test_ordinary_program(gdb: Gdb) -> None:
    program = gdb.workbench.compile(["gcc", "-g", "-O0", "ordinary.c"], sources("ordinary.c"))
    stop = f"break {line_of('ordinary.c', 'the result')}"
    output = gdb.run(
        stop, "run", "print to", "print across * up", "backtrace", "finish", "continue", program=program
    )
    for expected in (
        "$1 = {x = 11, y = 34}",
        "$2 = 320",
        " in main ()",
        "Value returned is $3 = 42",
        "42 blocks",
    ):
        assert expected in output, f'it did not print "{expected}"'
    assert "exited with code 03" in output, "it did not report the program's exit code"
