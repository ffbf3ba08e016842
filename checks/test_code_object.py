"""Real GPU code from hipcc, read with no GPU: the strongest proof that needs no hardware."""

import re

import pytest
from support import line_of, sources

from gdbproof.verify.gdb import Gdb
from gdbproof.verify.workbench import Workbench

pytestmark = pytest.mark.level("code-object")


@pytest.fixture
def code_object(workbench: Workbench) -> str:
    device_only = ["--cuda-device-only", "--no-gpu-bundle-output", "-c"]
    command = ["hipcc", "-g", "-O0", "--offload-arch=gfx906", *device_only, "kernel.hip"]
    return workbench.compile(command, sources("kernel.hip"), "kernel.co")


def test_kernel_breakpoint_and_lines(gdb: Gdb, code_object: str) -> None:
    body = line_of("kernel.hip", "the body")
    output = gdb.run(
        "show architecture", "break add_offset", f"info line kernel.hip:{body}", program=code_object
    )
    assert "amdgcn:gfx906" in output, "it does not take the code object for gfx906 code"
    assert re.search(r"Breakpoint 1 at 0x\w+: file \S*kernel.hip, line \d+", output), (
        "no breakpoint on the kernel"
    )
    assert re.search(rf"Line {body} of .* starts at address 0x\w+ <add_offset", output), "no line table"


def test_kernel_disassembly(gdb: Gdb, code_object: str) -> None:
    output = gdb.run("disassemble add_offset", program=code_object)
    assert re.search(r">:\s+s_endpgm", output), "it does not disassemble the kernel to its end"
