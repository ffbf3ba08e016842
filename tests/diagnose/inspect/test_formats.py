"""Compressed bundles, which hipcc 5.7 cannot write, and files that are damaged or are no programs."""

import hashlib
import shutil
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from gdbproof.diagnose.inspect.bundles import CONTENT_LIMIT, PROGRAM_LIMIT
from gdbproof.diagnose.inspect.inspection import CFA_FIX_MESSAGE, inspect_program
from gdbproof.diagnose.inspect.kernels import Instruction, parse, plain_name
from gdbproof.diagnose.inspect.output import inspection_text
from gdbproof.diagnose.inspect.program import TargetId, read_program
from gdbproof.errors import BadInput

ZLIB, ZSTD = 0, 1
MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"


def compressed(bundle, version=3, method=ZSTD, stated_size=None):
    packed = zstandard.compress(bundle) if method == ZSTD else zlib.compress(bundle)
    size = len(bundle) if stated_size is None else stated_size
    if version == 1:
        sizes = struct.pack("<I", size)
    elif version == 2:
        sizes = struct.pack("<II", 24 + len(packed), size)
    else:
        sizes = struct.pack("<QQ", 32 + len(packed), size)
    return b"CCOB" + struct.pack("<HH", version, method) + sizes + hashlib.md5(bundle).digest()[:8] + packed


def bundle_of(*entries, content=b""):
    table = b"".join(struct.pack("<QQQ", offset, size, len(name)) + name for offset, size, name in entries)
    return (MAGIC + struct.pack("<Q", len(entries)) + table).ljust(4096, b"\0") + content


@pytest.mark.engine
@pytest.mark.parametrize("method", [ZLIB, ZSTD])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_compressed_bundles_read_as_plain_ones(programs, tmp_path, version, method):
    plain = programs / "both-modes.bundle"
    packed = compressed(plain.read_bytes(), version, method)
    # As in a program's section: one after another, with or without padding.
    (tmp_path / "three").write_bytes(packed + packed + bytes(5000) + plain.read_bytes())
    expected = [(each.target, each.kernels) for each in read_program(plain).code_objects]
    found = read_program(tmp_path / "three").code_objects
    assert [(each.target, each.kernels) for each in found] == expected * 3
    assert [each.bundle for each in found] == [1, 1, 2, 2, 3, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "neither an ELF file nor"),
        (b"__global__ void kernel() {}\n", "neither an ELF file nor"),
        (b"\x7fELF", "damaged"),
        (MAGIC, "cut short"),
        (MAGIC + struct.pack("<Q", 2**63), "no valid offload bundle"),
        (bundle_of((4096, 2**40, b"far")), "cut short"),
        (bundle_of((4096, 8, b"one"), (4096, 8, b"same"), content=bytes(8)), "overlap"),
        (compressed(bundle_of(), version=4), "version 4"),
        (compressed(bundle_of())[:-4], "does not unpack"),
        (compressed(bundle_of(), stated_size=CONTENT_LIMIT + 1), "past the limit"),
        (compressed(bytes(2**24), stated_size=100), "does not unpack"),
        (compressed(bytes(2**24), method=ZLIB, stated_size=100), "does not unpack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_bad_input(inspect, tmp_path, content, complaint):
    (tmp_path / "bad").write_bytes(content)
    result = inspect("bad")
    assert result.code == 2
    assert complaint in result.document["error"]["message"]


def test_a_program_past_the_limit_is_refused_unread(inspect, tmp_path):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(PROGRAM_LIMIT + 1)
    assert "the limit for one program" in inspect("huge").stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["."],
        ["/dev/null"],
        ["bin/sh", "--arch", "sm_80"],
        ["bin/sh", "--arch", "gfx90a:xnack+:xnack-"],
        ["bin/sh", "--gdb", "absent"],
        ["bin/sh", "--gdb", shutil.which("true")],
    ],
)
def test_bad_arguments(inspect, arguments):
    result = inspect(*arguments)
    assert result.code == 2
    assert "hint:" in result.stderr


def test_a_host_program_has_no_gpu_code(inspect):
    result = inspect("bin/sh")
    assert (result.code, list(result.findings)) == (1, ["no-device-code"])


def test_spirv_runs_on_any_gpu(inspect, tmp_path):
    entry = (4096, 4, b"hip-spirv64-amd-amdhsa--amdgcnspirv")
    (tmp_path / "portable").write_bytes(bundle_of(entry, content=b"\x03\x02\x23\x07"))
    result = inspect("portable", "--arch", "gfx1201")
    assert (result.code, result.findings, len(result.document["uncompiled"])) == (0, {}, 1)


def test_generic_code_runs_on_its_family_only():
    generic = TargetId.parse("gfx10-3-generic")
    assert [generic.runs_on(TargetId(arch)) for arch in ("gfx1036", "gfx1010")] == [True, False]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("saxpy", "saxpy"),
        ("_Z5scale5Image", "scale"),
        ("_ZL4fillPi", "fill"),
        ("_ZN4blas4gemmIfEEvPT_", "blas::gemm"),
        ("_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step"),
    ],
)
def test_plain_names(symbol, name):
    assert plain_name(symbol) == name


def test_the_mnemonics_of_gfx12():
    listing = [
        "\ts_getpc_b64 s[0:1]                          // 000000001600: BE804700",
        "\ts_add_co_u32 s0, s0, 0xfffffefc             // 000000001604: 8000FF00 FFFFFEFC",
        "\tglobal_atomic_add_u64 v0, v[1:2], s[2:3]    // 00000000160C: EE10C002 00800000 00000000",
        "\tds_storexchg_rtn_b32 v0, v0, v1             // 000000001618: D8B40000 00000100",
        "\tds_store_b32 v0, v1                         // 000000001620: D8340000 00000100",
    ]
    assert list(parse(listing)) == [
        Instruction(0x1604, "reference", 0x1500),
        Instruction(0x160C, "add64"),
        Instruction(0x1618, "other-atomic"),
    ]


def test_the_cfa_patch_has_the_message_that_it_is_known_by():
    patch = Path(__file__).parents[3] / "recipes/patches/frame-without-cfa-rule.patch"
    assert CFA_FIX_MESSAGE in patch.read_bytes()


@pytest.mark.engine
@pytest.mark.parametrize("name", ["version-3.co", "both-modes.bundle", "kernels.o"])
@settings(max_examples=25)
@given(data=st.data())
def test_damage_gives_an_answer_or_bad_input(programs, tmp_path_factory, name, data):
    content = bytearray((programs / name).read_bytes())
    # Most of the structure is near the two ends.
    places = st.integers(-2000, 5000) | st.integers(0, len(content) - 1)
    for place, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=30)):
        content[place] = value
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    with suppress(BadInput):
        text = inspection_text(inspect_program(read_program(path), [TargetId("gfx906")], None))
        assert text.replace("\n", "").isprintable()
