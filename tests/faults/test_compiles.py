import os
import signal
from pathlib import Path

import pytest

from gdbproof.cache import Cache

pytestmark = pytest.mark.engine
# With -j1, this object is finished, and in the compiler cache, by the time that it is spoilt.
SPOIL = "echo half-written >/work/build/gdb/main.o"


@pytest.fixture
def while_compiling(toy):
    """Make a patch with which a shell command runs in the midst of the compile."""
    toy.edit("gdb/Makefile.in", '\t@echo "  CXX    $@"\n', "\t@sed -n 's|^// run: ||p' $< | sh\n")
    toy.commit("Run commands from comments")
    toy.git("tag", "--force", "v1")
    return lambda command, code="": toy.patch(
        "gdb/infrun.c", "int answer", f"// run: {command}\n{code}\nint answer"
    )


@pytest.fixture
def start_build(toy, start):
    return lambda *arguments: start("build", toy.recipe, "--no-verify", *arguments, env=toy.env)


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGKILL"])
def test_a_compile_that_is_stopped_is_not_trusted(how, toy, while_compiling, start_build, pause, old_green):
    survivors = old_green(toy.folder / "out/toy")
    run = start_build("-j1", "--patch", while_compiling(f"{SPOIL}; {pause.command}"))
    run.until(pause.processes)
    run.stop(how)
    assert survivors() == []
    assert bool(pause.processes()) == (how == "SIGKILL")
    assert toy.build().returncode == 0
    assert toy.says() == "hello 42"
    assert pause.is_over()


def test_a_waiting_run_ends_the_compile_of_a_killed_one(toy, while_compiling, start_build, pause):
    patch = while_compiling(f"while sleep 0.01; do {SPOIL}; done 2>/dev/null & {pause.command}")
    killed = start_build("-j1", "--patch", patch, "--out", "killed")
    killed.until(pause.processes)
    waiting = start_build()
    waiting.until(lambda: "waiting for another run" in waiting.output)
    killed.stop("SIGKILL")
    assert waiting.wait() == 0, waiting.output
    assert toy.says() == "hello 42"
    assert pause.is_over()


def test_four_runs_at_once_download_and_compile_once(toy, served, start_build):
    runs = [start_build("--out", f"run-{number}") for number in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert served.requests == 1
    assert sum("compiling GDB 15.1 (quick) with" in run.output for run in runs) == 1
    assert len({path.read_bytes() for path in toy.folder.glob("run-*/toy.tar.gz")}) == 1


def test_four_runs_at_once_each_get_their_own_patch(toy, start_build):
    patches = [toy.patch("gdb/infrun.c", "42", str(number), f"{number}.patch") for number in range(4)]
    runs = [start_build("--patch", patch, "--out", patch.stem) for patch in patches]
    assert [run.wait() for run in runs] == [0] * 4
    (toy.folder / "out/toy").mkdir(parents=True)
    for number in range(4):
        (toy.folder / f"{number}/toy.tar.gz").replace(toy.folder / "out/toy/toy.tar.gz")
        assert toy.says() == f"hello {number}"


def limit_memory(process, size):
    """Of the container that the process is in."""
    for line in Path(f"/proc/{process}/cgroup").read_text().splitlines():
        _, controller, group = line.split(":", 2)
        folder = Path(f"/sys/fs/cgroup/{controller}{group}")
        limits = {"memory.limit_in_bytes": size, "memory.memsw.limit_in_bytes": size}
        limits |= {"memory.max": size, "memory.swap.max": "0"}
        found = [
            name for name in limits if folder.name.startswith("libpod-") and os.access(folder / name, os.W_OK)
        ]
        for name in found:
            (folder / name).write_text(limits[name])
        if found:
            return
    pytest.skip("only root can limit a running container's memory")


def test_a_compiler_killed_for_memory_blames_the_machine(toy, while_compiling, start_build, pause):
    # GCC reads /dev/zero until it is killed. A compiler that only just outgrows its limit thrashes instead.
    hungry = '#if __has_include ("/tmp/hungry")\n#include "/dev/zero"\n#error\n#endif'
    first_time = f"touch /work/paused /tmp/hungry; {pause.command}"
    patch = while_compiling(f"[ -e /work/paused ] || {{ {first_time}; }}; true", hungry)
    run = start_build("--patch", patch, "--jobs", "1")
    (paused,) = run.until(pause.processes)
    limit_memory(paused, "300M")
    os.kill(paused, signal.SIGKILL)
    assert run.wait() == 4, run.output
    assert toy.report["error"]["findings"][0]["cause"] == "build-oom"
    assert "--jobs" in run.output
    assert toy.build("--patch", patch).returncode == 0


def test_a_disk_that_fills_under_the_build_tree(toy, while_compiling, workspace, small_disk):
    assert toy.build().returncode == 0
    name = f"gdbproof-{Cache(toy.cache).id}-tree-toy-quick"
    folder = Path(workspace.engine.api.inspect_volume(name)["Mountpoint"])
    with small_disk(folder, "16m"):
        result = toy.build(
            "-j1", "--patch", while_compiling("head -c 20M /dev/zero >/work/filler 2>&-; true")
        )
        assert result.returncode == 4, result.stderr
        assert toy.report["error"]["findings"][0]["cause"] == "disk-full"
        (folder / "filler").unlink()
        assert toy.build().returncode == 0
        assert toy.says() == "hello 42"


def test_corrupt_entries_are_made_again(toy, served):
    assert toy.build().returncode == 0
    for path in toy.cache.glob("entries/*/*/*"):
        if path.name != "manifest.json":
            path.write_bytes(path.read_bytes()[:-1] + b"?")
    for path in [*toy.cache.glob("last/*"), *toy.cache.glob("*.json")]:
        path.write_bytes(b"\xff{")
    result = toy.build()
    assert result.returncode == 0
    assert result.stderr.count("is corrupt; making it again") == 3
    assert toy.says() == "hello 42"
