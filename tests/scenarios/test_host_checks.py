"""The built-in host checks pass on a sound GDB, and each fails on one that is not."""

import pytest

pytestmark = pytest.mark.slow

WORDS = ["ordinary", "attach", "core", "watchpoints", "mi", "tui", "breakpoints", "gdbserver", "python"]
OURS = f"host/ and ({' or '.join(WORDS)}) and not dejagnu"


@pytest.fixture
def wrapped_gdb(tmp_path, system_gdb):
    def wrap(body, gdbserver):
        for name, text in {"gdb": body.replace("GDB", system_gdb), "gdbserver": gdbserver}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
            (tmp_path / name).chmod(0o755)
        return tmp_path / "gdb"

    return wrap


def test_a_sound_gdb_passes(verify):
    result = verify(keyword="host/ and not opencl")
    statuses = dict(result.statuses)
    # Debian 12's GDB has this limit on some CPUs.
    assert statuses.pop("host/function-call") in ("passed", "known-limit"), result.stdout
    assert set(statuses.values()) == {"passed"}, result.stdout


def test_a_command_that_fails_is_caught_by_its_checks(verify, wrapped_gdb, tmp_path):
    hooks = ["hook-until", "hook-display", "hook-return", "hook-x", "info hook-registers", "hook-thread"]
    (tmp_path / "hooks").write_text("".join(f"define {hook}\nbroken\nend\n" for hook in hooks))
    gdb = wrapped_gdb(f'exec GDB -ix {tmp_path}/hooks "$@"', "")
    names = ["until", "display", "return", "memory", "stepi", "registers", "threads"]
    keyword = " or ".join(f"host/{name}" for name in [*names, "signals"])
    result = verify("--timeout=10", gdb=gdb, keyword=keyword)  # Stuck in the wrong thread, one script hangs.
    assert result.statuses == {f"host/{name}": "failed" for name in names} | {"host/signals": "passed"}


def test_a_gdb_that_prints_wrong_values_fails_each_check_of_values(verify, wrapped_gdb):
    gdb = wrapped_gdb('exec GDB -iex "set output-radix 8" "$@"', 'exec gdbserver "$@"')
    result = verify(gdb=gdb, keyword=OURS)
    assert list(result.statuses.values()) == ["failed"] * 10, result.stdout
    assert result.checks["host/attach"]["reason"] == "GDB did not read 17 from the attached program"


def test_a_missing_part_is_a_failure_and_not_a_skip(verify, wrapped_gdb):
    # The words are those of a GDB that was configured without these parts.
    # The TUI's are padded, so that the terminal wraps them.
    body = """
case "$*" in
*-tui*) printf '%90s: TUI mode is not supported\\n' gdb; exit 1;;
*" -x "*) echo "Python scripting is not supported in this copy of gdb.";;
*) exec GDB "$@";;
esac"""
    result = verify(gdb=wrapped_gdb(body, "exit 127"), keyword="host/tui or host/python or host/gdbserver")
    assert set(result.statuses.values()) == {"failed"}
    assert result.checks["host/tui"]["reason"] == "this GDB has no TUI"
    assert result.checks["host/python"]["reason"] == "this GDB has no working Python"
    assert result.checks["host/gdbserver"]["reason"].startswith("this GDB's gdbserver is missing")


def test_the_warning_of_a_machine_with_no_gpu_is_the_only_one_excused(verify, folder_of, adder):
    """GDB 15 with amd-dbgapi 0.70 gives the first at every `run`; here the program speaks for it."""
    warnings = {
        "no-gpu": "unable to enable GPU debugging due to a restriction error",
        "other": "it is broken",
    }
    folders = []
    for name, warning in warnings.items():
        program = adder["main.c"].replace("return 0;", f'puts("warning: amd-dbgapi: {warning}");')
        folders.append(folder_of(name, adder | {"main.c": program}))
    assert verify(scenarios=folders).statuses == {"host/no-gpu": "passed", "host/other": "failed"}
