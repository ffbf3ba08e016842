"""A chip that something lacks is refused with which part it is, and what has it."""

import pytest

from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.gpu.health import install_known_good_kernel, require_runtime_support
from gdbproof.gpu.unsupported import Unsupported, debugger_lacks
from gdbproof.report.text import render_plain
from gdbproof.results import Failure, make_report


@pytest.mark.parametrize(
    ("architecture", "version", "message", "hint"),
    [
        ("gfx1201", "16.3", "GDB 16.3 lacks gfx1201", "use the recipe gdb-18"),
        ("gfx1151", "18.1", "GDB 18.1 knows gfx1151, but its amd-dbgapi 0.77.2 does not", "rocdbgapi-7.2.4"),
        ("gfx1036", "18.1", "amd-dbgapi 0.77.2 lacks gfx1036", "--simulate"),
    ],
)
def test_the_gdb_or_its_library(architecture, version, message, hint):
    error = debugger_lacks(architecture, GdbInfo(version=version), "0.77.2")
    assert (error.message, hint in error.hint) == (message, True)
    report = make_report("gdb", error=Failure.of(error))
    assert [finding.cause for finding in report.error.findings] == ["gpu-arch-unsupported"]
    assert render_plain(report).count(hint.split()[-1]) == 1


@pytest.mark.engine
def test_the_compiler_or_the_runtime(workspace, tools_image):
    with workspace.engine.container(tools_image) as testbed:
        with pytest.raises(Unsupported, match="compiler lacks gfx1201") as refusal:
            install_known_good_kernel(testbed, "/tmp/probe", ["gfx906", "gfx1201"], workspace.cache, None)
        assert "--suite sid" in refusal.value.hint
        install_known_good_kernel(testbed, "/tmp/probe", ["gfx906"], workspace.cache, tools_image)
        require_runtime_support(testbed, "/tmp/probe", "gfx906")
        with pytest.raises(Unsupported, match="runtime lacks gfx1201"):
            require_runtime_support(testbed, "/tmp/probe", "gfx1201")
