import shutil
from pathlib import Path

import pytest

from gdbproof.checking.scenario import BUILT_IN

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).with_name("samples")
EXITED = "[Inferior 1 (process 1) exited normally]\n"


def test_ordinary_hip_samples_compute_the_right_results(verify, folder_of):
    folders = []
    for sample in SAMPLES.glob("*.hip"):
        printed = sample.read_text().partition("// prints: ")[2].splitlines()[0]
        files = {path.name: path.read_bytes() for path in (sample, SAMPLES / "kernels.h")}
        folders.append(folder_of(sample.stem, files | {"run.gdb": "run", "out.txt": f"{printed}\n{EXITED}"}))
    result = verify(scenarios=folders)
    assert list(result.statuses.values()) == ["passed"] * 3, result.stdout


def test_a_wrong_kernel_fails_with_the_lines_that_differ(verify, tmp_path):
    wrong = shutil.copytree(BUILT_IN / "sample", tmp_path / "wrong")
    (wrong / "main.hip").write_text((wrong / "main.hip").read_text().replace("* 9 / 5", "+ 9 / 5"))
    result = verify(scenarios=[BUILT_IN / "sample", wrong])
    assert result.returncode == 1
    assert result.statuses == {"rehearsal/sample": "passed", "rehearsal/wrong": "failed"}
    assert "-$2 = {-40, 32, 95, 212}" in result.stdout
    assert "+$2 = {-7, 33, 68, 133}" in result.stdout


def test_the_stand_in_stays_out_of_sight(verify, folder_of):
    """As on hardware, a launch's line has one breakpoint location, and `step` does not enter the runtime."""
    program = "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() {\nk<<<1, 1>>>();\n"
    golden = """\
Breakpoint 1 at <address>: file main.hip, line 4.
Breakpoint 1, main () at main.hip:4
4\tk<<<1, 1>>>();
5\thipDeviceSynchronize();
6\t}
"""
    files = {"main.hip": f"{program}hipDeviceSynchronize();\n}}\n", "s.gdb": "break 4\nrun\nnext\nstep\n"}
    result = verify(scenarios=[folder_of("steps", files | {"golden.txt": golden})])
    assert result.returncode == 0, result.stdout


def test_what_the_stand_in_lacks_is_bad_input_and_no_fault_of_gdb(verify, folder_of):
    program = (
        "#include <hip/hip_runtime.h>\n__global__ void k(int *a) { *a = __shfl(*a, 0); }\nint main() {}\n"
    )
    result = verify(
        scenarios=[folder_of("lanes", {"main.hip": program, "s.gdb": "run", "golden.txt": EXITED})]
    )
    assert result.returncode == 2
    assert "__shfl" in result.stdout
    assert "rehearse = false" in result.stdout + result.stderr
