"""`gdbproof doctor`, on made-up machines."""

import json
import os
import shutil

import pytest
from click.testing import CliRunner

from gdbproof.cli.doctor import command
from gdbproof.gpu.topology import NODES


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, env=None):
        variables = {name: str(value) for name, value in (env or {}).items()}
        result = CliRunner(env=variables).invoke(
            command, ["--json", *map(str, arguments)], standalone_mode=False, catch_exceptions=False
        )
        answer = json.loads(result.stdout)
        answer["exit"] = result.return_value
        answer["causes"] = {each["cause"]: each["effect"] for each in answer.get("findings", ())}
        answer["states"] = {item["name"]: item["state"] for item in answer.get("items", ())}
        return answer

    return run


@pytest.fixture
def bare_path(tmp_path):
    """A PATH with no engine and no debugger, and with an apt-get that leaves a trace."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("sh", "ldd"):
        (folder / name).symlink_to(f"/usr/bin/{name}")
    (folder / "apt-get").write_text(f"#!/bin/sh\n: > '{tmp_path}/installed'\n")
    (folder / "apt-get").chmod(0o755)
    return folder


def write_live_facts(stand_in, **facts):
    stand_in.write("gdbproof-doctor.json", json.dumps(facts))


def test_a_topology_is_read_by_its_bits(stand_in, doctor):
    stand_in.add_gpu(90010, 0x20048000).add_gpu(110002, 0x20008000).add_gpu(100300, 0x8000)
    stand_in.add_gpu(90012, 0, cpu_cores_count=8).add_gpu(120001, None).add_gpu(None)
    stand_in.write(
        f"{NODES}/10/properties", "\ufeffsimd_count 4\r\ngfx_target_version 90402\r\ncapability 32768"
    )
    answer = doctor("--root", stand_in.root)
    assert [
        (gpu["node"], gpu["arch"], gpu["debuggable"], gpu["precise_memory"]) for gpu in answer["gpus"]
    ] == [
        (1, "gfx90a", True, True),
        (2, "gfx1102", True, False),
        (3, "gfx1030", False, False),
        (4, "gfx90c", False, False),
        (5, "gfx1201", None, None),
        (6, None, True, False),
        (10, "gfx942", False, False),
    ]
    assert answer["causes"] == dict.fromkeys(
        ["firmware-unsupported", "gpu-arch-unsupported", "precise-memory-unavailable"], "degrades"
    )
    assert answer["exit"] == 0


def test_nothing_of_this_machine_leaks_into_a_partial_copy(stand_in, doctor):
    stand_in.add_gpu()
    (stand_in.root / "proc").symlink_to("/proc")
    (stand_in.root / NODES / "2").mkdir()
    os.mkfifo(stand_in.root / NODES / "2/properties")
    answer = doctor(
        "--root", stand_in.root, env={"ROCR_VISIBLE_DEVICES": "", "HSA_OVERRIDE_GFX_VERSION": "1"}
    )
    assert {name for name, state in answer["states"].items() if state != "unknown"} == {
        "driver",
        "GPU at node 1",
    }
    assert (answer["kernel"], answer["kfd_version"], answer["gpus"][0]["visible"]) == (None, None, None)
    assert (answer["findings"], answer["exit"]) == ([], 0)


def test_an_empty_copy_shows_nothing(tmp_path, doctor):
    answer = doctor("--root", tmp_path)
    assert (set(answer["states"].values()), answer["gpus"], answer["exit"]) == ({"unknown"}, [], 0)
    assert doctor("--root", tmp_path, "--require-gpu")["exit"] == 4


OPEN = {"/dev/kfd": {"group": 992}, "/dev/dri/renderD128": {"group": 992}}


@pytest.mark.parametrize(
    ("facts", "cause", "effect", "gpu_is_lost"),
    [
        ({"kfd_version": [1, 11]}, "driver-version-unsupported", "fatal", True),
        ({"kfd_version": [2, 0]}, "driver-version-unsupported", "fatal", True),
        ({"devices": {}}, "kfd-not-passed", "fatal", True),
        ({"devices": {"/dev/kfd": {"group": 992}}}, "kfd-not-passed", "fatal", True),
        (
            {"devices": OPEN | {"/dev/kfd": {"group": 992, "refusal": "Permission denied"}}},
            "kfd-permission",
            "fatal",
            True,
        ),
        (
            {"devices": OPEN | {"/dev/kfd": {"group": 65534, "refusal": "Permission denied"}}},
            "rootless-groups",
            "fatal",
            True,
        ),
        (
            {
                "devices": OPEN
                | {"/dev/kfd": {"group": 65534, "refusal": "Permission denied", "mode_allows": True}}
            },
            "selinux-denied",
            "fatal",
            True,
        ),
        ({"variables": {"HIP_VISIBLE_DEVICES": "3"}}, "no-gpu", "fatal", True),
        ({"variables": {"HSA_OVERRIDE_GFX_VERSION_1": "9.0.0"}}, "gfx-override", "fatal", True),
        (
            {"engine": {"description": "Podman", "rootless": True, "runtime": "runc"}},
            "rootless-groups",
            "degrades",
            False,
        ),
        (
            {"engine": {"description": "Podman 5.0.3, at unix:///s", "rootless": True, "runtime": "crun"}},
            "podman-drops-groups",
            "degrades",
            False,
        ),
        ({"ptrace_error": 1}, "ptrace-denied", "fatal", False),
        ({"ptrace_error": 38}, "cpu-emulated", "fatal", False),
        ({"free_bytes": {"the cache": 1 << 20}}, "disk-full", "fatal", False),
        ({"free_bytes": {"the cache": 5 << 30}}, "disk-low", "degrades", False),
    ],
)
def test_each_fault_has_its_cause(stand_in, doctor, facts, cause, effect, gpu_is_lost):
    write_live_facts(stand_in.add_gpu(), **{"devices": OPEN, "kfd_version": [1, 16], **facts})
    answer = doctor("--root", stand_in.root, "--require-gpu")
    assert answer["causes"] == {cause: effect}
    assert answer["exit"] == (4 if gpu_is_lost else int(effect == "fatal"))
    assert len(answer["findings"]) == 1
    assert answer["findings"][0]["remedy"]


@pytest.mark.parametrize(
    "engine", [{"description": "Podman 5.1.0"}, {"description": "Podman 4.3.1", "embedded": True}]
)
def test_a_rootless_podman_that_keeps_groups(stand_in, doctor, engine):
    write_live_facts(stand_in.add_gpu(), devices=OPEN, engine=engine | {"rootless": True, "runtime": "crun"})
    assert doctor("--root", stand_in.root)["states"]["groups"] == "ok"


@pytest.mark.parametrize(("rootless", "effect", "exit_code"), [(False, "degrades", 0), (True, "fatal", 4)])
def test_an_old_card_is_fatal_unless_the_engine_can_hide_it(stand_in, doctor, rootless, effect, exit_code):
    stand_in.add_gpu().add_gpu(80003, capability=0x2280)
    devices = OPEN | {"/dev/dri/renderD129": {"group": 992}}
    write_live_facts(stand_in, devices=devices, engine={"description": "Docker 26.1", "rootless": rootless})
    answer = doctor("--root", stand_in.root, "--require-gpu")
    assert (answer["causes"]["pre-vega-gpu"], answer["exit"]) == (effect, exit_code)


@pytest.mark.parametrize(("flags", "atomics"), [(1, True), (13, False), (15, False), (5, True), (12, True)])
def test_pcie_atomics_are_read_as_the_runtime_reads_them(stand_in, doctor, flags, atomics):
    answer = doctor("--root", stand_in.add_gpu().link(flags).root, "--require-gpu")
    assert answer["gpus"][0]["pcie_atomics"] is atomics
    assert (answer["causes"], answer["exit"]) == (({}, 0) if atomics else ({"no-pcie-atomics": "fatal"}, 4))


@pytest.mark.parametrize("path", ["dev/dxg", "proc/sys/kernel/osrelease"])
def test_wsl(stand_in, doctor, path):
    shutil.rmtree(stand_in.root / "sys")
    stand_in.write(path, "6.6.87.2-microsoft-standard-WSL2")
    answer = doctor("--root", stand_in.root)
    assert (answer["causes"], answer["exit"]) == ({"wsl-no-kfd": "degrades"}, 0)


def test_a_copy_that_the_first_release_saved(stand_in, doctor):
    session = HEALTHY.replace(
        "Valid arguments are amdgcn:gfx906, auto.", 'The target architecture is set to "amdgcn:gfx906".'
    )
    write_live_facts(
        stand_in.add_gpu(), debuggers={"gdb": {"path": "/gdb", "library": None, "session": session}}
    )
    assert doctor("--root", stand_in.root)["gpus"][0]["known_to"] == {"gdb": True}


def test_faults_in_copied_files(stand_in, doctor):
    stand_in.add_gpu(None, 0x2280)
    stand_in.write("sys/fs/selinux/enforce", "1")
    stand_in.write("sys/fs/selinux/booleans/container_use_devices", "0 0")
    stand_in.write("proc/sys/kernel/yama/ptrace_scope", "3\n")
    stand_in.write("proc/meminfo", "MemTotal:       65000000 kB\n")
    stand_in.write("sys/fs/cgroup/memory.max", f"{1 << 30}\n")
    answer = doctor("--root", stand_in.root)
    assert set(answer["causes"]) == {
        "kernel-lacks-debug-ioctl",
        "selinux-denied",
        "ptrace-denied",
        "memory-low",
    }
    assert (answer["exit"], answer["findings"][-1]["cause"]) == (1, "memory-low")


def test_no_gpu_is_not_fatal_and_nothing_is_installed(stand_in, doctor, bare_path, tmp_path):
    answer = doctor(env={"PATH": bare_path})
    assert (answer["exit"], answer["gpus"]) == (0, [])
    assert answer["causes"].items() >= {"engine-missing": "degrades", "no-gpu": "degrades"}.items()
    assert not (tmp_path / "installed").exists()
    required = doctor("--require-gpu", env={"PATH": bare_path})
    assert (required["exit"], required["causes"]["no-gpu"]) == (4, "fatal")


def test_a_card_with_no_driver(stand_in, doctor, bare_path):
    stand_in.write("sys/bus/pci/devices/0000:03:00.0/vendor", "0x1002\n")
    stand_in.write("sys/bus/pci/devices/0000:03:00.0/class", "0x038000\n")
    assert "driver-not-loaded" in doctor(env={"PATH": bare_path})["causes"]


def test_an_engine_that_does_not_answer(stand_in, doctor, bare_path, tmp_path):
    answer = doctor("--engine", f"unix://{tmp_path}/absent", env={"PATH": bare_path})
    assert (answer["exit"], answer["findings"][0]["cause"]) == (1, "engine-unreachable")


@pytest.mark.engine
def test_a_saved_copy_gives_the_same_answer(three_gpus, doctor, gdbproof):
    live = doctor("--save", "my copy", "--require-gpu", env={"ROCR_VISIBLE_DEVICES": "1", "TOKEN": "secret"})
    assert [(gpu["index"], gpu["visible"]) for gpu in live["gpus"]] == [(0, False), (1, True), (2, False)]
    assert [live["states"][name] for name in ("engine", "devices", "required GPU")] == ["ok"] * 3
    assert live["kfd_version"] is None  # A stand-in does not answer the ioctl.
    assert doctor("--root", "my copy", "--require-gpu") == live
    assert "secret" not in (three_gpus.root.parent / "my copy/gdbproof-doctor.json").read_text()
    assert (
        "gfx90a at node 2 is debuggable; precise memory: yes"
        in gdbproof("doctor", "--root", "my copy").stdout
    )


@pytest.mark.slow
def test_bad_input(stand_in, gdbproof):
    assert gdbproof("doctor", "--root", "absent").returncode == 2
    assert "is not empty" in gdbproof("doctor", "--save", stand_in.root).stderr
    write_live_facts(stand_in, kfd_version="new")
    result = gdbproof("doctor", "--root", stand_in.root)
    assert (result.returncode, "is damaged" in result.stderr) == (2, True)
    for node in range(1, 1025):
        (stand_in.root / NODES / str(node)).mkdir()
    assert "more than 1024" in gdbproof("doctor", "--root", stand_in.root).stderr


HEALTHY = """GNU gdb (GDB) 16.3
AMDGPU precise memory access reporting is off (currently disabled).
[Inferior 1 (process 7) exited normally]
Valid arguments are amdgcn:gfx906, auto.
"""
OLD_DRIVER = (
    "warning: amd-dbgapi: AMD GPU driver's version 1.11 not supported (version must be >= 1.13 and < 2.0)\n"
)
NO_FEATURE = 'Undefined show command: "amdgpu precise-memory".  Try "help show".\n'


@pytest.mark.parametrize(
    ("session", "target", "state", "cause", "knows"),
    [
        (HEALTHY, 90006, "ok", None, True),
        (HEALTHY, 90402, "warning", "gpu-arch-unsupported", False),
        (HEALTHY + OLD_DRIVER, 90006, "problem", "driver-version-unsupported", True),
        (NO_FEATURE, 90006, "warning", "no-amdgpu-support", None),
        ("something else\n", 90006, "unknown", None, None),
    ],
)
def test_the_debugger_on_path_is_tried(stand_in, doctor, bare_path, session, target, state, cause, knows):
    stand_in.add_gpu(target)
    (bare_path / "rocgdb").write_text('#!/bin/sh\nprintf %s "$SESSION"\n')
    (bare_path / "rocgdb").chmod(0o755)
    answer = doctor(env={"PATH": bare_path, "SESSION": session})
    item = next(item for item in answer["items"] if item["name"] == "rocgdb")
    assert (item["state"], item["causes"]) == (state, [cause] if cause else [])
    assert answer["gpus"][0]["known_to"] == {"rocgdb": knows}
