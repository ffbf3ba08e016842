"""`gdbproof shell`. The base image has no GDB, so a script mounted into it stands for one."""

import fcntl
import json
import os
import pty
import shutil
import signal
import struct
import subprocess
import sys
import termios
import uuid

import pytest

from gdbproof.build.tree import LastBuild, open_tree, record_build
from gdbproof.support.files import DATA


@pytest.fixture
def fake_gdb(tmp_path):
    path = tmp_path / "my bin/gdb"
    path.parent.mkdir()
    path.write_text("#!/bin/sh\necho 'GNU gdb (stand-in) 1.0'\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def in_image(fake_gdb, base_image):
    return [
        "shell",
        "/opt/my/gdb",
        "--testbed",
        base_image,
        f"--container-option=-v {fake_gdb.parent}:/opt/my",
    ]


@pytest.mark.engine
def test_piped_commands_run_in_the_testbed_with_the_gpu(three_gpus, gdbproof, in_image):
    script = "gdb; ls /dev/dri; echo aside >&2; seq 200000 | tail -n 1\nexit 7\n"
    result = gdbproof(*in_image, "--gpu", "gfx90a", stdin=script)
    assert (result.returncode, result.stdout) == (7, "GNU gdb (stand-in) 1.0\nrenderD129\n200000\n")
    assert "GPU: gfx90a (emulated, not hardware)\naside\n" in result.stderr


@pytest.mark.engine
def test_the_shell_ends_with_its_input_and_loses_none(stand_in, gdbproof, in_image):
    result = gdbproof(*in_image, "--json", stdin="sleep 1; wc -c\n" + "é" * 500_000)
    assert json.loads(result.stdout) == {"schema": 1, "exit_code": 0}
    assert result.stderr.endswith("\n1000000\n")


@pytest.mark.engine
def test_the_shell_outlives_a_program_that_the_simulator_refuses(stand_in, gdbproof, in_image, tools_image):
    refused = """perl -e 'open K, "+<", "/dev/kfd"; ioctl K, 0xc0084b1f, $v'"""
    result = gdbproof(*in_image, "--testbed", tools_image, stdin=f"{refused}\necho $?; ls /dev/kfd\n")
    assert (result.returncode, result.stdout) == (0, "137\n/dev/kfd\n")
    assert "ended perl" in result.stderr


@pytest.mark.engine
def test_on_a_terminal(stand_in, in_image, tmp_path):
    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    screen = b""

    def resize(lines, columns):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def expect(text):
        nonlocal screen
        while text not in screen:
            screen += os.read(ours, 4096)
        screen = screen.partition(text)[2]

    resize(31, 97)
    argv = [sys.executable, "-m", "gdbproof", *in_image]
    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path) as shell:
        os.close(theirs)
        expect(b"# ")
        os.write(ours, b"stty size; sh -c 'echo $((6*7)); exec sleep 1000'\r")
        expect(b"31 97\r\n42")
        os.write(ours, b"\x03")
        expect(b"# ")
        resize(40, 120)
        shell.send_signal(signal.SIGWINCH)
        os.write(ours, b"until [ \"$(stty size)\" = '40 120' ]; do sleep 0.1; done; exit 3\r")
        expect(b"exit\r\n")
    assert shell.returncode == 3
    assert termios.tcgetattr(ours) == before
    os.close(ours)


@pytest.fixture
def recipe_with_tree(workspace, base_image, tmp_path):
    name = f"visited-{uuid.uuid4().hex[:8]}"
    record_build(workspace.cache, name, LastBuild({"image": base_image}, name, keep=True))
    with open_tree(workspace, name, base_image, {}) as container:
        container.put("/work", {"state.json": b"{}", "src/infrun.c": b"source\n", "build/Makefile": b""})
    yield name, shutil.copy(DATA / "recipes/gdb-16.toml", tmp_path / f"{name}.toml")
    (workspace.cache.root / f"last/{name}.json").unlink()
    workspace.engine.api.remove_volume(workspace.engine.volume(f"tree-{name}"))


@pytest.mark.engine
def test_a_build_tree_is_trusted_only_while_nobody_changes_it(
    gdbproof, workspace, base_image, recipe_with_tree
):
    name, recipe = recipe_with_tree

    def is_trusted():
        with open_tree(workspace, name, base_image, {}) as container:
            return container.run(["test", "-e", "/work/state.json"]).ok

    looking = gdbproof("shell", recipe, "--build", stdin="ls; nano -V >&2 && less ../src/infrun.c")
    assert (looking.returncode, looking.stdout, is_trusted()) == (0, "Makefile\nsource\n", True)
    changing = gdbproof("shell", recipe, "--build", stdin="sleep 0.1; echo more >> ../src/infrun.c")
    assert ("changed by hand" in changing.stderr, is_trusted()) == (True, False)


@pytest.mark.engine
def test_a_kernel_whose_lanes_diverge_is_right_at_o0(stand_in, gdbproof, fake_gdb, tools_image):
    (fake_gdb.parent / "odd.hip").write_text(
        "#include <hip/hip_runtime.h>\n"
        "__global__ void mark(int *cells) { int at = threadIdx.x; cells[at] = at % 2 ? cells[at] + 5 : 2; }\n"
        "int main() { int *cells; (void)hipHostMalloc(&cells, 8); cells[0] = cells[1] = 1;\n"
        "  mark<<<1, 2>>>(cells); return hipDeviceSynchronize() || cells[0] != 2 || cells[1] != 6; }\n"
    )
    testbed = ["--testbed", tools_image, f"--container-option=-v {fake_gdb.parent}:/opt/my"]
    script = "hipcc -g -O0 --offload-arch=gfx906 /opt/my/odd.hip && ./a.out"
    result = gdbproof("shell", "/opt/my/gdb", *testbed, stdin=script)
    assert (result.returncode, "-optimize-regalloc" in result.stderr) == (0, True), result.stderr


def test_on_this_machine(three_gpus, gdbproof, fake_gdb):
    script = 'gdb; echo "$ROCR_VISIBLE_DEVICES"; flock -n "$GDBPROOF_GPU_ROOT/dev/dri/renderD130" true'
    result = gdbproof("shell", fake_gdb, "--gpu", "2", stdin=script)
    assert (result.returncode, result.stdout) == (1, "GNU gdb (stand-in) 1.0\n2\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gdb-16", "--build"], "no build tree of gdb-16"),
        (["gdb-16", "--build", "--gpu", "0"], "--build takes one recipe"),
        (["gdb-16"], "has not been built"),
        (["gdb-16", "--container-option=--privileged"], "never privileged"),
    ],
)
def test_bad_input_needs_no_engine(gdbproof, tmp_path, arguments, message):
    env = {"GDBPROOF_CACHE": tmp_path / "cache", "GDBPROOF_ENGINE": f"unix://{tmp_path}/absent"}
    result = gdbproof("shell", *arguments, env=env)
    assert (result.returncode, message in result.stderr) == (2, True)
