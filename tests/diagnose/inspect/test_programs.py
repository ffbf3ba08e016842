"""`gdbproof inspect` on what the real hipcc builds."""

import shutil
from pathlib import Path

import pytest

from gdbproof.diagnose.inspect.inspection import CFA_FIX_MESSAGE

pytestmark = pytest.mark.engine

# printf and atomics, as programs/kernels.hip has them.
USES = {
    "plain": (False, False),
    "chatty": (True, False),
    "counting": (False, True),
    "sharing": (False, True),
    "both": (True, True),
    "asserting": (False, False),
    "lookalike": (False, False),
}


def uses(code_object):
    return {kernel["name"]: (kernel["printf"], kernel["atomics"]) for kernel in code_object["kernels"]}


def stand_in_gdb(path, *architectures, version="18.1", strings=()):
    """Answers as a GDB with these architectures does."""
    offered = ", ".join(["auto", *(f"amdgcn:{each}" for each in architectures)])
    lines = [f"GNU gdb (GDB) {version}", f"Valid arguments are {offered}.", *strings]
    path.write_text("#!/bin/sh\n" + "".join(f"echo '{line}'\n" for line in lines))
    path.chmod(0o755)
    return path


def test_an_executable_has_code_objects_for_each_translation_unit(inspect, programs):
    code_objects = inspect(programs / "two-units").document["code_objects"]
    assert {(each["bundle"], each["arch"]): set(uses(each)) for each in code_objects} == {
        (1, "gfx906"): {"twice"},
        (1, "gfx1030"): {"twice"},
        (2, "gfx906"): set(USES),
    }


def test_a_stripped_library_keeps_its_gpu_debug_information(inspect, programs):
    result = inspect(programs / "libtwice.so", "--arch", "gfx906")
    assert (result.code, result.findings) == (0, {})
    assert [each["debug_info"] for each in result.document["code_objects"]] == [True, True]


@pytest.mark.parametrize(("name", "count"), [("kernels.o", 1), ("no-debug.co", 1), ("optimised.bundle", 5)])
def test_printf_and_atomics_are_facts_of_each_kernel(inspect, programs, name, count):
    result = inspect(programs / name)
    assert [uses(each) for each in result.document["code_objects"]] == [USES] * count
    assert result.code == 0


def test_what_optimised_code_does_not_show_is_null(inspect, programs):
    (code_object,) = inspect(programs / "unclear.co").document["code_objects"]
    assert uses(code_object) == {"allocating": (None, None), "wide": (True, None), "extended": (False, False)}


@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("version-3.co", set()),
        ("no-debug.co", {"no-debug-info"}),
        ("default-options.co", {"no-debug-info", "optimised-code"}),
        ("kernels.o", {"dwarf-extension-unsupported"}),
        ("unclear.co", {"optimised-code", "dwarf-extension-unsupported"}),
    ],
)
def test_how_the_code_was_compiled(inspect, programs, name, causes):
    result = inspect(programs / name)
    assert (result.code, set(result.findings)) == (0, causes)


def test_the_fault_of_clang_17_is_read_from_the_instructions(inspect, programs):
    result = inspect(programs / "plain-O0.bundle")
    assert [each["miscompiled"] for each in result.document["code_objects"]] == [True, True]
    assert "-optimize-regalloc" in result.findings["miscompiled-at-O0"]["remedy"]


@pytest.mark.parametrize(("name", "operation"), [("unclear.co", "0xe9"), ("kernels.o", "DW_OP_xderef")])
def test_extended_dwarf_is_no_obstacle_to_rocgdb(inspect, programs, tmp_path, name, operation):
    assert operation in inspect(programs / name).findings["dwarf-extension-unsupported"]["line"]
    rocgdb = stand_in_gdb(tmp_path / "rocgdb", "gfx906", "gfx940")
    assert "dwarf-extension-unsupported" not in inspect(programs / name, "--gdb", rocgdb).findings


@pytest.mark.parametrize(
    ("name", "gpu", "cause"),
    [
        ("optimised.bundle", "gfx1100", None),
        ("optimised.bundle", "gfx1101", "no-binary-for-gpu"),
        ("optimised.bundle", "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack+", None),
        ("optimised.bundle", "gfx90a:xnack-", "no-binary-for-gpu"),
        ("optimised.bundle", "gfx90a", "needs-gpu-mode"),
        ("optimised.bundle", "gfx908:sramecc+", "no-binary-for-gpu"),
        ("both-modes.bundle", "gfx90a", None),
        ("version-3.co", "gfx906:xnack-", "no-binary-for-gpu"),
        ("two-units", "gfx906:sramecc+:xnack-", None),
    ],
)
def test_code_for_the_gpu(inspect, programs, name, gpu, cause):
    result = inspect(programs / name, "--arch", gpu)
    assert {"no-binary-for-gpu", "needs-gpu-mode"} & set(result.findings) == {cause} - {None}
    assert result.code == (cause == "no-binary-for-gpu")


def test_one_translation_unit_without_code_for_the_gpu_is_fatal(inspect, programs):
    first = inspect(programs / "two-units", "--arch", "gfx1030").document["findings"][0]
    assert (first["cause"], first["effect"]) == ("no-binary-for-gpu", "fatal")
    assert "bundle 2 has code only for gfx906" in first["line"]


def test_the_default_gpus_are_those_that_a_program_sees_here(inspect, programs, tmp_path):
    for node, (version, capability) in enumerate([(110000, 0), (90008, 0x04000000)], 1):
        folder = tmp_path / f"machine/sys/class/kfd/kfd/topology/nodes/{node}"
        folder.mkdir(parents=True)
        (folder / "properties").write_text(f"gfx_target_version {version}\ncapability {capability}\n")
    result = inspect(programs / "optimised.bundle")
    assert (result.code, result.document["gpus"]) == (1, ["gfx1100", "gfx908:sramecc+"])
    result = inspect(programs / "optimised.bundle", env={"ROCR_VISIBLE_DEVICES": "0"})
    assert (result.code, result.document["gpus"]) == (0, ["gfx1100"])


@pytest.mark.parametrize(("gpu", "effect"), [(None, "degrades"), ("gfx1030", "fatal"), ("gfx906", None)])
def test_an_architecture_that_the_gdb_on_path_lacks(inspect, programs, tmp_path, gpu, effect):
    stand_in_gdb(tmp_path / "bin/gdb", "gfx900", "gfx906")
    result = inspect(programs / "libtwice.so", *(["--arch", gpu] if gpu else []))
    assert result.findings.get("gpu-arch-unsupported", {}).get("effect") == effect
    assert result.code == (effect == "fatal")


UNPATCHED = ["Unknown CFA rule."]


@pytest.mark.parametrize(
    ("version", "strings", "effect"),
    [
        ("16.3", UNPATCHED, "fatal"),
        ("16.3", [*UNPATCHED, CFA_FIX_MESSAGE.decode()], None),
        ("16.3", [], "degrades"),
        ("18.1", UNPATCHED, None),
    ],
)
def test_code_with_no_cfa_rule_needs_a_fixed_gdb(inspect, programs, tmp_path, version, strings, effect):
    stand_in_gdb(tmp_path / "bin/gdb", "gfx906", version=version, strings=strings)
    result = inspect(programs / "libtwice.so", "--arch", "gfx906")
    assert result.findings.get("frame-without-cfa-rule", {}).get("effect") == effect
    assert result.code == (effect == "fatal")


def test_code_with_no_debug_frame_does_not_crash_an_old_gdb(inspect, programs, tmp_path):
    stand_in_gdb(tmp_path / "bin/gdb", "gfx1100", version="16.3", strings=UNPATCHED)
    assert list(inspect(programs / "no-debug.co").findings) == ["no-debug-info"]


@pytest.mark.parametrize(
    ("objdump", "reason"),
    [
        (None, "not installed"),
        ("echo \"'gfx906' is not a recognized processor\" >&2", "does not know gfx906"),
    ],
)
def test_without_a_fit_llvm_objdump_the_rest_is_still_reported(inspect, programs, tmp_path, objdump, reason):
    if Path("/opt/rocm/llvm/bin").is_dir() and not objdump:
        pytest.skip("ROCm's own llvm-objdump is installed")
    next(tmp_path.glob("bin/llvm-objdump*")).unlink()
    if objdump:
        (tmp_path / "bin/llvm-objdump").write_text(f"#!/bin/sh\n{objdump}\n")
        (tmp_path / "bin/llvm-objdump").chmod(0o755)
    result = inspect(programs / "kernels.o")
    (code_object,) = result.document["code_objects"]
    assert reason in code_object["not_disassembled"]
    assert uses(code_object) == dict.fromkeys(USES, (None, None))
    assert list(result.findings) == ["miscompiled-at-O0", "dwarf-extension-unsupported"]
    assert code_object["miscompiled"] is None


def test_a_gdb_without_the_feature_counts_only_if_it_is_named(inspect, programs, tmp_path):
    gdb = stand_in_gdb(tmp_path / "bin/gdb")
    assert inspect(programs / "libtwice.so").document["gdb"] is None
    assert list(inspect(programs / "libtwice.so", "--gdb", gdb).findings) == ["no-amdgpu-support"]


@pytest.mark.parametrize("name", ["two-units.debug", "bitcode.bundle"])
def test_a_file_with_no_machine_code_for_a_gpu(inspect, programs, name):
    result = inspect(programs / name)
    assert (result.code, list(result.findings), result.document["code_objects"]) == (
        1,
        ["no-device-code"],
        [],
    )


def test_the_text_says_what_was_not_checked(gdbproof, programs, tmp_path):
    program = shutil.copy(programs / "kernels.o", tmp_path / 'my "$kérnels".o')
    lines = gdbproof("inspect", program, env={"GDBPROOF_GPU_ROOT": tmp_path}).stdout.splitlines()
    assert lines[0] == "gfx906: code object version 4, debug information, not optimised"
    assert ["both", "printf,", "atomics"] in [line.split() for line in lines]
    assert any(line.startswith("GPU: not checked") for line in lines)


def test_a_gdb_that_crashes_is_not_taken_for_one_without_the_feature(inspect, programs, tmp_path):
    gdb = stand_in_gdb(tmp_path / "gdb")
    gdb.write_text(gdb.read_text() + '[ "$1" = --version ] || kill -SEGV $$\n')
    result = inspect(programs / "version-3.co", "--gdb", gdb)
    assert (result.code, list(result.findings)) == (1, ["gdb-crash"])
