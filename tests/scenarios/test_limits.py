"""A GDB that hangs, floods or dies is stopped with its children, and the other checks still run."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SPINNER = """\
#include <stdio.h>
#include <unistd.h>
int main(int count, char **words) {
  FILE *pids = fopen(words[1], "a");
  fprintf(pids, "%d %d ", getpid(), getppid());
  fclose(pids);
  pause();
}
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_hung_gdb_is_killed_with_its_children(verify, folder_of, adder, tmp_path):
    pids = tmp_path / "pids"
    children = "".join(
        f"shell {how} sleep 1000 & printf '%s ' $! >>'{pids}'\n" for how in ("", "setsid", "env -i")
    )
    hanging = adder | {"main.c": SPINNER, "scenario.toml": f"arguments = ['{pids}']"}
    remote = {"scenario.toml": f"arguments = ['{pids}']\n[remote]", "script.gdb": "continue"}
    folders = [
        folder_of("hangs", hanging | {"script.gdb": f"{children}run"}),
        folder_of("hangs-remotely", hanging | remote),
        folder_of("later", adder),
    ]
    result = verify("--timeout", "5", scenarios=folders)
    assert result.returncode == 1
    assert list(result.statuses.values()) == ["failed", "failed", "passed"], result.stdout
    for name in ("host/hangs", "host/hangs-remotely"):
        assert result.checks[name]["reason"] == "GDB did not finish in 5 s, and was killed with its children"
    started = pids.read_text().split()
    assert len(started) == 7
    assert not list(filter(is_running, started))


def test_floods_and_crashes_are_named(verify, folder_of, adder, tmp_path):
    flooding_window = "[remote]\ntarget = 'unused'\nserver = ['yes']\nready = 'no'"
    scenarios = {
        "floods": {"script.gdb": "shell yes"},
        "window-floods": {"scenario.toml": flooding_window},
        "is-killed": {"script.gdb": "shell kill -KILL $PPID"},
        "breaks": {"script.gdb": "maint set internal-error corefile no\nmaint internal-error oops"},
        "later": {},
    }
    result = verify(scenarios=[folder_of(name, adder | files) for name, files in scenarios.items()])
    reasons = {name.removeprefix("host/"): check["reason"] for name, check in result.checks.items()}
    assert reasons["floods"] == "GDB printed more than 16 MiB, and was killed with its children"
    assert reasons["window-floods"] == "the server did not get ready: it printed more than 1 MiB"
    assert reasons["is-killed"] == "GDB was killed from outside, by SIGKILL"
    assert "GDB crashed" in reasons["breaks"]
    assert result.statuses["host/later"] == "passed"
    assert all(path.stat().st_size < 100_000 for path in (tmp_path / "out" / "transcripts").iterdir())
