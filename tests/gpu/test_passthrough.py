"""The plumbing, on a real engine with stand-in nodes."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.gpu.claim import claim_gpus
from gdbproof.gpu.passthrough import parse_options
from gdbproof.gpu.request import GpuRequest

pytestmark = pytest.mark.engine


@pytest.fixture
def testbed(workspace, base_image):
    @contextmanager
    def start(container_options=(), **options):
        with claim_gpus(
            workspace, GpuRequest(container=parse_options(container_options), **options), base_image
        ) as access:
            settings = ContainerOptions(host_config=access.host_config, env=access.env)
            with workspace.engine.container(base_image, settings) as container:
                yield access, container

    return start


def shell(container, script):
    return container.run(["sh", "-c", script]).output.split()


def open_as_user(workspace, image, host_config):
    """The exit code of a user's attempt to open the nodes. Only becoming that user needs the capability."""
    options = ContainerOptions(host_config={**host_config, "cap_add": ["SETUID"]})
    with workspace.engine.container(image, options) as container:
        opening = "exec 3<>/dev/kfd 4<>/dev/dri/renderD129"
        return container.run(["setpriv", "--reuid=1234", "sh", "-c", opening]).exit_code


def test_only_the_chosen_gpu_arrives_and_a_user_can_open_it(three_gpus, testbed, workspace, base_image):
    with testbed(gpus=("gfx90a",)) as (access, container):
        assert shell(container, "ls /dev/kfd /dev/dri/*") == ["/dev/dri/renderD129", "/dev/kfd"]
        assert sorted(shell(container, "id -G")) == ["0", "4001", "4129"]
        assert shell(container, "echo $ROCR_VISIBLE_DEVICES") == ["0"]
        assert open_as_user(workspace, base_image, access.host_config) == 0
        assert open_as_user(workspace, base_image, {**access.host_config, "group_add": []}) != 0
        assert three_gpus.locked() == [1]
        assert access.set_up(container, "/", None).devices[0].precise_memory
    assert [(gpu.arch, gpu.firmware) for gpu in access.provenance.gpus] == [("gfx90a", 470)]
    assert access.provenance.kernel
    assert three_gpus.locked() == []


def test_with_no_gpu_the_testbed_has_ptrace_and_nothing_else(stand_in, testbed, workspace):
    with testbed() as (access, container):
        status = "awk '/^(CapBnd|NoNewPrivs)/ {print $2}' /proc/self/status"
        assert shell(container, status) == [f"{1 << 19:016x}", "1"]
        assert shell(container, "tail -n +3 /proc/net/dev | cut -d: -f1") == ["lo"]
        assert not container.run(["test", "-e", "/dev/kfd"]).ok
        assert not workspace.engine.api.inspect_container(container.id)["HostConfig"]["Privileged"]
    assert access.no_hardware == "the AMD GPU driver lists no GPU"


@pytest.mark.parametrize(("runtime", "no_new_privileges"), [("crun", "0"), ("runc", "1")])
def test_crun_under_apparmor_is_not_asked_for_what_would_deny_ptrace(
    stand_in, testbed, workspace, monkeypatch, runtime, no_new_privileges
):
    info = replace(workspace.engine.info, apparmor=True, rootless=False, runtime=runtime)
    monkeypatch.setattr(workspace.engine, "info", info)
    monkeypatch.setattr(workspace.engine, "is_embedded", False)
    with testbed() as (_, container):
        status = "awk '/^(CapBnd|NoNewPrivs)/ {print $2}' /proc/self/status"
        assert shell(container, status) == [f"{1 << 19:016x}", no_new_privileges]


def test_the_users_options_arrive_and_programs_are_kept_off_the_other_gpus(three_gpus, testbed, tmp_path):
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/file").write_text("mounted")
    options = (
        f"--device={three_gpus.root}/dev/dri:/dev/dri",
        f"-v {tmp_path}/my data:/data:ro",
        *("--group-add 77", "--env=WORDS=$a  'b'", "--shm-size=32m", "--cap-add=SYS_NICE"),
    )
    with testbed(gpus=("2",), container_options=options) as (_, container):
        assert len(shell(container, "ls /dev/dri")) == 3
        assert three_gpus.locked() == [0, 2]
        assert shell(container, "echo $ROCR_VISIBLE_DEVICES; cat /data/file") == ["2", "mounted"]
        assert sorted(shell(container, "id -G")) == ["0", "4001", "4130", "77"]
        assert container.run(["printenv", "WORDS"]).output == "$a  'b'\n"
        assert shell(container, "df -m --output=size /dev/shm")[1] == "32"
        assert shell(container, "grep CapBnd /proc/self/status")[1] == f"{1 << 19 | 1 << 23:016x}"


def test_only_a_device_cgroup_keeps_an_old_card_from_the_debugger(stand_in, testbed, workspace, monkeypatch):
    stand_in.add_gpu(80003, capability=0x2280).add_gpu().make_nodes()
    with testbed(require_gpu=True) as (access, _):
        assert ([gpu.arch for gpu in access.gpus], access.others) == (["gfx906"], ())
    every_node = (f"--device={stand_in.root}/dev/dri:/dev/dri",)
    with (
        pytest.raises(NotReady, match="pre-vega-gpu"),
        testbed(require_gpu=True, container_options=every_node),
    ):
        pass
    monkeypatch.setattr(workspace.engine, "info", replace(workspace.engine.info, rootless=True))
    with pytest.raises(NotReady, match="pre-vega-gpu"), testbed(require_gpu=True):
        pass


def test_an_engine_without_the_nodes_is_named(three_gpus, testbed):
    (three_gpus.root / "dev/kfd").unlink()
    with pytest.raises(NotReady, match="engine-lacks-device"), testbed(require_gpu=True):
        pass


def test_a_card_that_the_engine_cannot_give_is_not_simulated(three_gpus, testbed):
    (three_gpus.add_card(0x66AF).root / "dev/kfd").unlink()
    with pytest.raises(NotReady, match="out of reach") as refusal, testbed():
        pass
    assert refusal.value.__context__.system.cards == (0x66AF,)


def test_a_cdi_device_that_does_not_arrive_is_named(three_gpus, testbed):
    request = {"require_gpu": True, "container_options": ("--device=example.org/gpu=all",)}
    with (
        pytest.raises(NotReady, match=r"CDI device .* \((podman-drops-cdi|cdi-unresolved)"),
        testbed(**request),
    ):
        pass


def test_nodes_that_do_not_open_are_named(three_gpus, testbed):
    (three_gpus.root / "dev/kfd").chmod(0)
    with pytest.raises(NotReady, match=r"/dev/kfd.*Permission denied \(kfd-permission"), testbed(gpus=("0",)):
        pass


HOLD = """
import sys
from pathlib import Path
from gdbproof.gpu.claim import claim_gpus
from gdbproof.gpu.request import GpuRequest
from gdbproof.workspace import Workspace
with Workspace(Path("out"), engine=sys.argv[1]) as workspace:
    with claim_gpus(workspace, GpuRequest(gpus=("gfx906",)), sys.argv[2] or None) as access:
        print(access.gpus[0].node, flush=True)
        input()
"""


def test_jobs_share_out_the_gpus_and_a_killed_one_frees_its_own(three_gpus, workspace, base_image, tmp_path):
    jobs = []

    def start(image):
        argv = [sys.executable, "-c", HOLD, workspace.engine.url, image]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        jobs.append(subprocess.Popen(argv, cwd=tmp_path, text=True, **pipes))
        return jobs[-1]

    try:
        in_container = start(base_image)
        assert in_container.stdout.readline() == "1\n"
        second = start(base_image)
        assert second.stdout.readline() == "3\n"
        third = start(base_image)
        assert "waiting for another job" in third.stderr.readline()
        in_container.kill()
        assert third.stdout.readline() == "1\n"
        # With no container, the debugger sees both gfx906, so it needs both.
        local = start("")
        assert "gfx906 at node 1 or gfx906 at node 3" in local.stderr.readline()
        second.kill()
        third.kill()
        assert local.stdout.readline() == "1\n"
        assert three_gpus.locked() == [0, 2]
    finally:
        for job in jobs:
            job.kill()
            job.communicate()
        workspace.engine.remove_leftovers()
