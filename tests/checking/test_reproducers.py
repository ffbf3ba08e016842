"""A reproducer exits 1 on the GDB that failed, and 0 on a sound one."""

import os
import subprocess

import pytest

pytestmark = pytest.mark.slow

GDB = "/usr/bin/gdb"
SUM = {
    "main.c": "int main(void) {\n  int sum = 5;\n  return 0;\n}\n",
    "s.gdb": "break 3\nrun\nprint sum + 4\n",
}


@pytest.fixture
def exit_code(tmp_path):
    def run(check, gdb):
        script = tmp_path / "out" / check["reproducer"]
        before = sorted(script.parent.iterdir())
        result = subprocess.run([script], env={"PATH": os.defpath, "GDB": str(gdb)}, capture_output=True)
        assert sorted(script.parent.iterdir()) == before
        return result.returncode

    return run


def test_wrong_values_in_a_script_a_scenario_and_python(verify, fake_gdb, exit_code):
    octal = fake_gdb(before=f'exec {GDB} -iex "set output-radix 8" "$@"')
    run = verify(octal, "-k", "host/return or host/ordinary or host/breakpoints or host/mi")
    assert list(run.statuses.values()) == ["failed"] * 4
    assert "reproducer: reproduce/host-" in run.stdout
    for name, check in run.checks.items():
        assert (exit_code(check, octal), exit_code(check, GDB)) == (1, 0), name


@pytest.mark.parametrize(
    "misdeed", ["kill -SEGV $$", "echo 'a.c:1: internal-error: oops'; exit", "sleep 100"]
)
def test_a_crash_or_a_hang(verify, fake_gdb, scenario, exit_code, misdeed):
    gdb = fake_gdb(before=f'case "$*" in *s.gdb*) {misdeed} ;; esac')
    limit = ["--timeout=5"] if "sleep" in misdeed else []
    check = verify(gdb, *limit, *scenario(SUM | {"out.txt": "$1 = 9\n"})).checks["host/mine"]
    assert exit_code(check, gdb) == 1
    assert limit or exit_code(check, GDB) == 0


def test_a_gdb_without_the_feature(verify, fake_gdb, exit_code):
    for check in verify(GDB, "-k", "gpu-commands or configured").checks.values():
        assert [exit_code(check, gdb) for gdb in (GDB, fake_gdb(), "no-such-gdb")] == [1, 0, 2]


def test_an_edited_reproducer_stays_and_a_stale_one_goes(verify, fake_gdb, tmp_path):
    verify(GDB, "-k", "gpu-commands or configured")
    edited = tmp_path / "out/reproduce/binary-gpu-commands-exist/run.sh"
    edited.write_text("mine")
    (check,) = verify(GDB, "-k", "gpu-commands").checks.values()
    assert (edited.read_text(), check["reproducer"]) == (
        "mine",
        "reproduce/binary-gpu-commands-exist.2/run.sh",
    )
    assert not (tmp_path / "out/reproduce/binary-configured-with-dbgapi").exists()
