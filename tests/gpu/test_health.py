"""The known-good kernel, built by the real hipcc. With stand-in nodes it must fail: they are no GPU."""

import pytest

from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.verify.gpu_access import claim_gpus
from gdbproof.verify.gpu_health import compile_probe, sickness
from gdbproof.verify.options import VerifyOptions

pytestmark = pytest.mark.engine


def test_stand_ins_are_never_healthy(three_gpus, workspace, tools_image):
    with claim_gpus(workspace, VerifyOptions(), tools_image) as access:
        options = ContainerOptions(host_config=access.host_config, env=access.env)
        with workspace.engine.container(tools_image, options) as testbed:
            compile_probe(testbed, "/tmp/probe", [gpu.arch for gpu in access.gpus])
            assert "no ROCm-capable device" in sickness(testbed, "/tmp/probe", [], access.env)
            assert "printed nothing" in sickness(testbed, "/tmp/probe", ["true"], access.env)
            assert "not found" in sickness(testbed, "/tmp/probe", ["absent-emulator"], access.env)
            with pytest.raises(NotReady, match="hipcc cannot compile for gfx1ff"):
                compile_probe(testbed, "/tmp/probe", ["gfx1ff"])


def test_a_testbed_with_no_compiler(workspace, base_image):
    with workspace.engine.container(base_image) as testbed, pytest.raises(NotReady, match="no hipcc"):
        compile_probe(testbed, "/tmp/probe", ["gfx906"])
