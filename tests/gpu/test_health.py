"""The known-good kernel, built by the real hipcc. With stand-in nodes it must fail: they are no GPU."""

import pytest

from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.gpu.claim import claim_gpus
from gdbproof.gpu.health import gpu_fault, install_known_good_kernel
from gdbproof.gpu.provider import GpuSetup
from gdbproof.gpu.request import GpuRequest

pytestmark = pytest.mark.engine


def install(testbed, workspace, architectures):
    install_known_good_kernel(testbed, "/tmp/probe", architectures, workspace.cache, tools_id=None)


def test_stand_ins_are_never_healthy(three_gpus, workspace, tools_image):
    with claim_gpus(workspace, GpuRequest(), tools_image) as access:
        options = ContainerOptions(host_config=access.host_config, env=access.env)
        with workspace.engine.container(tools_image, options) as testbed:
            install(testbed, workspace, [gpu.arch for gpu in access.gpus])
            assert "no ROCm-capable device" in gpu_fault(
                testbed, "/tmp/probe", GpuSetup(wrapper=()), access.env
            )
            assert "printed nothing" in gpu_fault(
                testbed, "/tmp/probe", GpuSetup(wrapper=("true",)), access.env
            )
            assert "not found" in gpu_fault(
                testbed, "/tmp/probe", GpuSetup(wrapper=("absent-emulator",)), access.env
            )
            with pytest.raises(NotReady, match="compiler lacks gfx1ff"):
                install(testbed, workspace, ["gfx1ff"])


def test_a_testbed_with_no_compiler(workspace, base_image):
    with workspace.engine.container(base_image) as testbed, pytest.raises(NotReady, match="no hipcc"):
        install(testbed, workspace, ["gfx906"])
