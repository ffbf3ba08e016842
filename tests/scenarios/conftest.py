import json

import pytest

from gdbproof.support import localtools

SYSTEM_GDB = "/usr/bin/gdb"
ADDER = """\
#include <stdio.h>
int main(void) {
  int sum = 2 + 3;
  printf("sum %d\\n", sum);
  return 0;
}
"""
SCRIPT = "break 4\nrun\nprint sum\ncontinue\n"
GOLDEN = """\
(gdb) break 4
Breakpoint 1 at <address>: file main.c, line 4.
(gdb) run
Breakpoint 1, main () at main.c:4
4\t  printf("sum %d\\n", sum);
(gdb) print sum
$1 = 5
(gdb) continue
sum 5
[Inferior 1 (process <id>) exited normally]
"""


@pytest.fixture(scope="session")
def system_gdb():
    localtools.require(
        {"gdb": "gdb", "gdbserver": "gdbserver", "g++": "g++", "tmux": "tmux"}, "to test scenarios"
    )
    return SYSTEM_GDB


@pytest.fixture
def adder():
    """The files of a small scenario that passes."""
    return {"main.c": ADDER, "script.gdb": SCRIPT, "transcript.txt": GOLDEN}


@pytest.fixture
def folder_of(tmp_path):
    """Write a scenario's files, leaving out those that are None."""

    def write(name, files):
        folder = tmp_path / name
        for file, content in files.items():
            if content is not None:
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture
def verify(gdbproof, system_gdb, tmp_path):
    """Verify a GDB on this machine. The result has `checks`, by their ids."""

    def run(*options, scenarios=(), gdb=system_gdb, keyword="host/"):
        named = [word for folder in scenarios for word in ("--scenario", folder)]
        cache = {"GDBPROOF_CACHE": tmp_path / "cache"}
        result = gdbproof("verify", gdb, "--out", "out", "-k", keyword, *named, *options, env=cache)
        report = json.loads((tmp_path / "out" / "report.json").read_text())
        result.checks = {check["id"]: check for check in report["checks"]}
        result.statuses = {check["id"]: check["status"] for check in report["checks"]}
        return result

    return run
