"""The known-good kernel, built by the real hipcc. With stand-in nodes it must fail: they are no GPU."""

import pytest

from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.gpu.claim import claim_gpus
from gdbproof.gpu.health import gpu_fault, install_known_good_kernel
from gdbproof.gpu.provider import GpuSetup
from gdbproof.gpu.request import GpuRequest
from gdbproof.support.machine import LocalMachine


def install(testbed, workspace, architectures):
    install_known_good_kernel(testbed, "/tmp/probe", architectures, workspace.cache, tools_id=None)


@pytest.mark.engine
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


@pytest.mark.engine
def test_a_testbed_with_no_compiler(workspace, base_image):
    with workspace.engine.container(base_image) as testbed, pytest.raises(NotReady, match="no hipcc"):
        install(testbed, workspace, ["gfx906"])


@pytest.mark.parametrize("vdso", ["linux-vdso.so.1", "linux-vdso64.so.1"])
def test_the_runtimes_crash_on_ppc64el_is_named(vdso, tmp_path, monkeypatch):
    library = tmp_path / "libhsa-runtime64.so.1"
    library.write_bytes(b"\0vdso.so\0")
    listing = f"echo '{vdso} (0x1)'; echo 'libhsa-runtime64.so.1 => {library} (0x2)'"
    for name, script in {"ldd": listing, "known_good": "kill -SEGV $$"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    if "64" in vdso:
        with pytest.raises(NotReady, match="linux-vdso64"):
            gpu_fault(LocalMachine(), str(tmp_path), GpuSetup(), {})
    else:
        assert "exit code was 139" in gpu_fault(LocalMachine(), str(tmp_path), GpuSetup(), {})
