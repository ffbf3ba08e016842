"""Reading the GPU code out of an executable, a library, an object file, a bundle or a bare code object."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import IO, Any

import msgpack
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import NoteSection

from gdbproof.diagnose.inspect import bundles
from gdbproof.diagnose.inspect.dwarf import read_debug_info
from gdbproof.diagnose.inspect.kernels import CannotDisassemble, Kernel, disassemble, read_kernels
from gdbproof.errors import BadInput
from gdbproof.support.files import check_file

FEATURES = ("sramecc", "xnack")
_TARGET_ID = re.compile(r"(?:amd[\w.-]{1,60}?[-:])?(gfx\d[\w-]{1,20})((?::(?:sramecc|xnack)[+-])*)")

# From LLVM's table of generic processors.
_GENERIC = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx940 gfx941 gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
    "gfx12-5-generic": "gfx1250 gfx1251",
}


@dataclass(frozen=True)
class TargetId:
    """A feature that is None may be on or off: code runs in both modes, or a GPU's mode is not known."""

    arch: str
    sramecc: bool | None = None
    xnack: bool | None = None

    @classmethod
    def parse(cls, text: str) -> "TargetId":
        match = _TARGET_ID.fullmatch(text.strip().lower())
        features = match[2].split(":")[1:] if match else []
        modes = {feature[:-1]: feature.endswith("+") for feature in features}
        if not match or len(modes) < len(features):
            raise BadInput(
                f'"{text}" is not an AMD GPU architecture',
                hint="write it as rocminfo does, such as gfx1100 or gfx90a:sramecc+:xnack-",
            )
        return cls(match[1], **modes)

    def __str__(self) -> str:
        modes = ((name, getattr(self, name)) for name in FEATURES)
        return self.arch + "".join(f":{name}{'+' if on else '-'}" for name, on in modes if on is not None)

    def modes(self) -> list["TargetId"]:
        """Each way in which this GPU may be set up."""
        choices = ([on] if on is not None else [False, True] for on in (self.sramecc, self.xnack))
        return [TargetId(self.arch, *mode) for mode in product(*choices)]

    def runs_on(self, gpu: "TargetId") -> bool:
        """Whether this code fits a GPU in at least one of its possible modes."""
        pairs = ((getattr(self, name), getattr(gpu, name)) for name in FEATURES)
        fits = gpu.arch == self.arch or gpu.arch in _GENERIC.get(self.arch, "").split()
        return fits and all(None in pair or pair[0] == pair[1] for pair in pairs)


_ELF = b"\x7fELF"
_METADATA_NOTE = "32"
_CLANG_17 = b"clang version 17."

# Before version 4, a code object names its architecture only by this number in its flags.
_FIRST_MACHINE = 0x20
_MACHINES = """
    gfx600 gfx601 gfx700 gfx701 gfx702 gfx703 gfx704 - gfx801 gfx802 gfx803 gfx810 gfx900 gfx902 gfx904 gfx906
    gfx908 gfx909 gfx90c gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 gfx1033 gfx602 gfx705 gfx805 gfx1035
    gfx1034 gfx90a gfx940 gfx1100 gfx1013 gfx1150 gfx1103 gfx1036 gfx1101 gfx1102
"""


@dataclass(frozen=True)
class CodeObject:
    target: TargetId
    bundle: int
    """The number of its bundle, which is that of its translation unit."""
    version: int
    debug_info: bool
    optimised: bool
    rocgdb_only: str | None
    lacks_cfa_rule: bool
    miscompiled: bool | None
    """It has clang 17's fault at -O0. None if that compiler made it so, and it was not disassembled."""
    kernels: tuple[Kernel, ...]
    not_disassembled: str | None
    """Why the kernels' use of printf and atomics is unknown, if it is."""


@dataclass(frozen=True)
class Program:
    code_objects: tuple[CodeObject, ...]
    uncompiled: tuple[tuple[int, str], ...]
    """The bundle number and id of each entry that is not machine code yet: SPIR-V or LLVM bitcode."""


def read_program(path: Path) -> Program:
    if not path.is_file():
        raise BadInput(f"{path} is not a regular file", hint="save the program to a file, and name that")
    check_file(path, "program", bundles.PROGRAM_LIMIT)
    code_objects, uncompiled = [], []
    with path.open("rb") as stream:
        if not stream.read(len(bundles.PLAIN)).startswith((_ELF, bundles.PLAIN, bundles.COMPRESSED)):
            raise BadInput(
                f"{path} is neither an ELF file nor an offload bundle",
                hint="name what hipcc built; for a static library, unpack it with `ar x` and name a member",
            )
        try:
            for number, (entry_id, content) in _entries(stream, path.stat().st_size):
                if _is_code_object(content):
                    code_objects.append(_code_object(content, number))
                elif "-amd-amdhsa" in entry_id:
                    uncompiled.append((number, entry_id))
        except Exception as error:  # On a damaged file, pyelftools raises errors of nearly every class.
            reason = error if isinstance(error, bundles.Damaged) else f"it is damaged ({error!r:.100})"
            raise BadInput(
                f"cannot inspect {path}: {reason}",
                hint="check that the file is whole; clang-offload-bundler takes a large bundle apart",
            ) from error
    return Program(tuple(code_objects), tuple(uncompiled))


def _is_code_object(content: bytes) -> bool:
    return content.startswith(_ELF) and content[18:20] == b"\xe0\0"  # e_machine is EM_AMDGPU.


def _entries(stream: IO[bytes], size: int) -> Iterator[tuple[int, bundles.Entry]]:
    start = bundles.read_content(stream, 0, 20)
    if _is_code_object(start):
        yield 1, ("", bundles.read_content(stream, 0, size))
    elif not start.startswith(_ELF):
        yield from bundles.bundle_entries(stream, 0, size)
    elif section := ELFFile(stream).get_section_by_name(".hip_fatbin"):
        # In a file of separate debug information, the section is there but has no bytes.
        length = section["sh_size"] if section["sh_type"] != "SHT_NOBITS" else 0
        yield from bundles.bundle_entries(stream, section["sh_offset"], section["sh_offset"] + length)


def _code_object(content: bytes, bundle: int) -> CodeObject:
    elf = ELFFile(io.BytesIO(content))
    # Compressed and empty sections take more room than the file shows.
    bundles.check_size(
        "a code object", sum(each.data_size for each in elf.iter_sections() if each.name != ".bss")
    )
    metadata = _metadata(elf)
    target = _target(elf, metadata)
    debug_info = read_debug_info(elf)
    try:
        instructions, not_disassembled = disassemble(content, target.arch), None
    except CannotDisassemble as reason:
        instructions, not_disassembled = None, str(reason)
    optimised = bool(debug_info and debug_info.optimised) or _drops_unused_arguments(metadata)
    miscompiled: bool | None = False
    if not optimised and (comment := elf.get_section_by_name(".comment")) and _CLANG_17 in comment.data():
        miscompiled = (
            None if instructions is None else any(each.kind == "early-reload" for each in instructions)
        )
    return CodeObject(
        target=target,
        bundle=bundle,
        version=elf["e_ident"]["EI_ABIVERSION"] + 2,
        debug_info=debug_info is not None,
        optimised=optimised,
        miscompiled=miscompiled,
        rocgdb_only=debug_info.rocgdb_only if debug_info else None,
        lacks_cfa_rule=bool(debug_info and debug_info.lacks_cfa_rule),
        kernels=read_kernels(elf, metadata, instructions),
        not_disassembled=not_disassembled,
    )


def _metadata(elf: ELFFile) -> Mapping[str, Any]:
    for section in elf.iter_sections():
        for note in section.iter_notes() if isinstance(section, NoteSection) else ():
            if (note["n_name"], str(note["n_type"])) == ("AMDGPU", _METADATA_NOTE):
                return dict(msgpack.unpackb(note["n_descdata"]))
    return {}


def _target(elf: ELFFile, metadata: Mapping[str, Any]) -> TargetId:
    if "amdhsa.target" in metadata:
        return TargetId.parse(metadata["amdhsa.target"])
    flags = elf["e_flags"]
    arch = dict(enumerate(_MACHINES.split(), _FIRST_MACHINE)).get(flags & 0xFF, f"machine-{flags & 0xFF:#x}")
    if elf["e_ident"]["EI_ABIVERSION"] >= 2:
        return TargetId(arch)
    return TargetId(arch, sramecc=bool(flags & 0x200) or None, xnack=bool(flags & 0x100) or None)


def _drops_unused_arguments(metadata: Mapping[str, Any]) -> bool:
    """Only an optimising compiler leaves out the hidden arguments that a kernel does not use."""
    return any(
        all(
            argument.get(".value_kind") != "hidden_multigrid_sync_arg" for argument in kernel.get(".args", ())
        )
        for kernel in metadata.get("amdhsa.kernels", ())
    )
