"""The rules and the score of benchmarks/mutants."""

import subprocess
import sys
import tarfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))  # benchmarks/ is not installed.

from benchmarks.mutants.__main__ import patched_sources, score
from benchmarks.mutants.faults import FILES, Fault, faults_in
from gdbproof.build.patches import Patch

SOURCE = """\
struct pair
{
  int get (int which);
};

static void
note (int value)
{
  gdb_assert (value > 0);
  if (value > 1 && ready ())
    beneath ()->store (value);
  if (value > 2
      && ready ())
    return;
}

int
pair::get (int which)
{
  int found =
    look_up (which);
  return twice (found);
}
"""


def test_each_rule_changes_one_whole_statement():
    assert [(each.function, each.line, each.after.strip()) for each in faults_in("a.c", SOURCE)] == [
        ("note", 8, "{ return;"),
        ("note", 10, "if (!(value > 1 && ready ()))"),
        ("note", 11, "{}"),
        ("pair::get", 19, "{ return {};"),
    ]


def test_a_faults_patch_applies(tmp_path):
    (tmp_path / "a.c").write_text(SOURCE)
    fault = list(faults_in("a.c", SOURCE))[2]
    subprocess.run(["git", "apply"], input=fault.patch(SOURCE), text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "a.c").read_text() == SOURCE.replace(fault.before, fault.after)


def test_faults_are_made_in_the_source_as_the_recipe_patches_it(tmp_path):
    (tmp_path / "a.c").write_text(SOURCE)
    with tarfile.open(tmp_path / "gdb.tar", "w") as tar:
        for name in FILES:
            tar.add(tmp_path / "a.c", f"gdb-1.0/{name}")
    fix = list(faults_in(FILES[0], SOURCE))[2]
    sources = patched_sources(tmp_path / "gdb.tar", [Patch("fix.patch", fix.patch(SOURCE).encode())])
    assert sources == dict.fromkeys(FILES, SOURCE) | {FILES[0]: SOURCE.replace(fix.before, fix.after)}


def test_only_a_failure_catches_a_fault():
    harmless = Fault("a.c", 1, "amd_dbgapi_target_breakpoint::re_set", "return early", "{", "{ return;")
    broken, caught, missed, errored = faults = list(faults_in("a.c", SOURCE))
    trials = {str(broken): {"compiles": False}} | {
        str(fault): {"compiles": True, "exit_code": code, "caught_without_simulator": False}
        for fault, code in [(caught, 1), (missed, 0), (errored, 4), (harmless, 0)]
    }
    found = score([*faults, harmless], trials)
    assert (found["made"], found["caught"], found["survivors"]) == (4, 1, [str(missed), str(errored)])
    assert (found["rate"], found["rate_before_exclusions"], len(found["excluded"])) == (0.333, 0.25, 1)
