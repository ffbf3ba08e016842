"""What can be shown of the scripts for hardware with no GPU."""

import shutil
import subprocess
from pathlib import Path

import pytest

from gdbproof.checking.plugin.key_lines import PROGRAM, KeyLine, Script, hardware_scripts
from gdbproof.checking.plugin.limits import all_limits, known_limit
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.gpu.provider import GpuDevice
from gdbproof.transcript import as_session

SCRIPTS = hardware_scripts()


@pytest.fixture(scope="module")
def on_the_cpu(cpu_hipcc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    shutil.copy(PROGRAM, folder)
    subprocess.run([cpu_hipcc, "-g", "-O0", PROGRAM.name, "-o", PROGRAM.stem], cwd=folder, check=True)
    return folder


@pytest.fixture
def rehearse(on_the_cpu, dressed_gdb, tmp_path):
    def run(script):
        shutil.copytree(on_the_cpu, tmp_path, dirs_exist_ok=True)
        (tmp_path / "script.gdb").write_text(script.text)
        argv = [
            dressed_gdb(lanes=True),
            "-nx",
            "-iex=set width 0",
            "-iex=set trace-commands on",
            "-x",
            "script.gdb",
        ]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        result = subprocess.run([*argv, PROGRAM.stem], cwd=tmp_path, text=True, timeout=120, **streams)
        return list(script.misses(as_session(result.stdout, script.text)))

    return run


@pytest.mark.parametrize("script", SCRIPTS, ids=str)
def test_on_the_cpu_a_script_runs_to_its_end_and_misses_just_what_needs_a_gpu(script, rehearse):
    misses = rehearse(script)
    assert [
        f"{miss} {miss.output}" for miss in misses if not miss.key_line or miss.key_line.kind != "gpu"
    ] == []
    assert misses, "it would pass with no GPU"


@pytest.mark.parametrize("typo", ["set amdgpu precise-memory maybe", "brake main", "print no_such_name"])
@pytest.mark.parametrize("rest", ["", "print 2\n"], ids=["last", "earlier"])
def test_a_wrong_command_is_noticed(typo, rest, rehearse):
    (miss,) = rehearse(Script(Path("typo.gdb"), f"print 1\n# always: $1 = 1\n{typo}\n{rest}"))
    assert str(miss) == f"the script stopped at `{typo}`"


@pytest.mark.parametrize("script", SCRIPTS, ids=str)
def test_no_key_line_is_mistyped_into_a_comment(script):
    body = script.text[script.text.index(f"\n{script.steps[0].command}\n") :]
    assert body.count("\n#") == sum(len(step.key_lines) for step in script.steps)


@pytest.mark.engine
def test_the_program_compiles_with_hipcc_and_has_the_kernels(workspace, tools_image):
    with workspace.engine.container(tools_image) as container:
        container.put("/tmp", {PROGRAM.name: PROGRAM})
        targets = ["--offload-arch=gfx90a", "--offload-arch=gfx1100"]
        result = container.run(["hipcc", "-g", "-O0", "-Werror", *targets, PROGRAM.name], cwd="/tmp")
        assert result.ok, result.output
        assert container.run(["grep", "-q", "add_amount.kd", "/tmp/a.out"]).ok


@pytest.mark.parametrize(
    ("line", "met"),
    [
        # The first three follow the format strings of GDB 17, GDB 18 and ROCgdb.
        ("[Switching to AMDGPU Wave 1:1:1:1 (0,0,0)/0]", True),
        ("[Switching to thread 5 (AMDGPU Wave 1:1:1:1 (0,0,0)/0)]", True),
        ("[Switching to thread 5, lane 0 (AMDGPU Lane 1:1:1:1/0 (0,0,0)[0,0,0])]", True),
        ("[Switching to Thread 0x7ffff7a00000 (LWP 7)]", False),
        ("AMDGPU Wave 1:1:1:1 (0,0,0)/0 [Switching to ", False),
    ],
)
def test_a_key_line_has_gaps_and_placeholders(line, met):
    assert KeyLine("gpu", "[Switching to ...<wave>").is_met(["", line]) is met
    assert KeyLine("never", "[Switching to ...<wave>").is_met(["", line]) is not met


def test_limits_name_scripts_that_exist():
    named = {check for limit in all_limits() for check in limit.checks if check.startswith("gpu/")}
    assert named and named <= {f"gpu/{script}" for script in SCRIPTS}


@pytest.mark.parametrize(
    ("check", "version", "flavour", "gpu", "limited"),
    [
        ("gpu/watchpoint", "17.2", "upstream", GpuDevice("gfx90a"), True),
        ("gpu/watchpoint", "18.0.50.20260101-git", "upstream", GpuDevice("gfx90a"), False),
        ("gpu/watchpoint", "14.2", "rocgdb", GpuDevice("gfx90a"), False),
        ("gpu/precise-memory-on", "18.1", "rocgdb", GpuDevice("gfx90a", precise_memory=False), True),
        ("gpu/precise-memory-on", "18.1", "rocgdb", GpuDevice("gfx906", precise_memory=True), False),
        ("gpu/precise-memory-on", "18.1", "rocgdb", GpuDevice("gfx906"), False),
        ("code-object/disassembly", "16.3", "upstream", GpuDevice("gfx942"), True),
        ("code-object/disassembly", "16.3", "upstream", GpuDevice("gfx90a"), False),
        ("code-object/disassembly", "18.1", "upstream", GpuDevice("gfx942"), False),
    ],
)
def test_limits_go_by_version_flavour_and_gpu(check, version, flavour, gpu, limited):
    gdb_info = GdbInfo(version=version, flavour=flavour, architectures=(), featureless=False)
    assert bool(known_limit(check, gdb_info, [gpu])) is limited
