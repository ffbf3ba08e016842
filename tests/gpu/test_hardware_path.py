"""The path that hardware takes, with the simulator behind the nodes."""

import json
import sys

import pytest

from gdbproof.gpu.simulator import compile_simulator

# Preloaded into the testbed, this hands the programs that use the GPU to the script below.
SHIM = r"""
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void hand_over(int argc, char **argv) {
  const char *name = strrchr(argv[0], '/');
  if (getenv("GDBPROOF_SIMULATOR_ROOT") || !name || (strcmp(name, "/gdb") && strcmp(name, "/known_good")))
    return;
  char **words = calloc(argc + 3, sizeof *words);
  words[0] = "/bin/sh", words[1] = "/rig/gpu.sh";
  memcpy(words + 2, argv, argc * sizeof *words);
  execv(words[0], words);
}
"""
# The GPU answers only through the chosen node, while the run holds its lock, to one session at a time.
GPU = """
: <>/dev/kfd <>/dev/dri/renderD129 && test ! -e /dev/dri/renderD128 || exit
flock --nonblock /machine/dri/renderD129 true && exit 1
exec flock --nonblock /tmp/session /rig/gdbproof-simulator --arch gfx90a -- "$@"
"""


@pytest.mark.e2e
def test_from_passthrough_to_the_recorded_sessions(gdbproof, three_gpus, workspace, tools_image, tmp_path):
    rig = tmp_path / "rig"
    with workspace.engine.container(tools_image) as container:
        rig.symlink_to(compile_simulator(container, "/tmp/simulator", workspace.cache))
        container.put("/tmp", {"shim.c": SHIM.encode()})
        assert container.run(["gcc", "-shared", "-fPIC", "shim.c", "-o", "shim.so"], cwd="/tmp").ok
        container.get("/tmp/shim.so", tmp_path / "shim.so")
    (tmp_path / "gpu.sh").write_text(GPU)
    mounts = {file: f"/rig/{file.name}" for file in (*rig.glob("*simulator*"), *tmp_path.glob("*.s[ho]"))}
    mounts[three_gpus.root / "dev/dri"] = "/machine/dri"
    options = [f"-v {source.resolve()}:{target}:ro" for source, target in mounts.items()]
    options = [f"--container-option={each}" for each in (*options, "--env=LD_PRELOAD=/rig/shim.so")]
    checks = "gpu/waves or gpu/sample or gpu/stepi or gpu/precise-memory-on"

    result = gdbproof("build", "gdb-16", "--gpu=gfx90a", "-k", checks, "--json", *options)

    report = json.loads(result.stdout)
    assert (result.returncode, {check["status"] for check in report["checks"]}) == (0, {"passed"})
    assert [gpu["render_node"] for gpu in report["provenance"]["gpu"]["gpus"]] == ["/dev/dri/renderD129"]
    assert (report["gpu"], report["gpu_kind"]) == ("emulated", "stand-in")
    recorded = tmp_path / "out/gdb-16/recorded/gdb-16.3-gfx90a-stand-in"
    assert "AMDGPU Wave" in (recorded / "stepping.txt").read_text()
    assert three_gpus.locked() == []


@pytest.mark.slow
def test_a_run_under_the_simulator_does_not_take_it_for_hardware(gdbproof):
    script = (
        "from gdbproof.gpu.claim import GpuRequest, claim_gpus\n"
        "from gdbproof.support.machine import LocalMachine\n"
        "from types import SimpleNamespace\n"
        "with claim_gpus(SimpleNamespace(foreign_cpu=None), GpuRequest(require_gpu=True), None) as gpu:\n"
        "    print(gpu.set_up(LocalMachine(), '/', None).kind)"
    )
    result = gdbproof("simulate", "--", sys.executable, "-c", script)
    assert result.stdout == "stand-in\n", result.stderr
