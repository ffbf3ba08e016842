"""What a code object's DWARF says about how it was compiled, and whether upstream GDB can read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from elftools.common.exceptions import DWARFError, ELFError
from elftools.dwarf.callframe import FDE, CFIEntry
from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.dwarf.dwarfinfo import DWARFInfo
from elftools.elf.elffile import ELFFile

from gdbproof.support import progress

# pyelftools keeps each entry that it reads. What is looked for shows long before this many.
ENTRIES_READ = 50_000

# clang puts these on the functions of optimised code only.
_OPTIMISED = {"DW_AT_call_all_calls", "DW_AT_GNU_all_call_sites"}
# DW_OP_LLVM_user is 0xe9. Before it, each of the extensions had an opcode of its own in this range.
_LLVM_OPERATIONS = range(0xE1, 0xF0)
# DW_CFA_def_cfa, and its _register, _expression and _sf variants.
_DEFINES_CFA = {0x0C, 0x0D, 0x0F, 0x12}
_LLVM_FRAMES = b"[llvm:v"


@dataclass(frozen=True)
class DebugInfo:
    optimised: bool
    rocgdb_only: str | None
    """The first thing in it that upstream GDB cannot read."""
    lacks_cfa_rule: bool = False
    """Whether a function's call frame information never defines the canonical frame address."""


def read_debug_info(elf: ELFFile) -> DebugInfo | None:
    if not elf.has_dwarf_info(strict=True):
        return None
    try:
        return _read(elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False))
    except (DWARFError, ELFError, NotImplementedError) as error:
        # New compilers write DWARF that pyelftools lacks. The rest of the inspection still holds.
        progress.warn(f"could not read a code object's DWARF, so its extensions are not reported: {error}")
        return DebugInfo(optimised=False, rocgdb_only=None)


def _read(dwarf: DWARFInfo) -> DebugInfo:
    optimised = False
    parser = DWARFExprParser(dwarf.structs)
    rocgdb_only, lacks_cfa_rule = _read_frames(dwarf, parser)
    for entry in islice((entry for unit in dwarf.iter_CUs() for entry in unit.iter_DIEs()), ENTRIES_READ):
        optimised = optimised or not _OPTIMISED.isdisjoint(entry.attributes)
        for attribute in entry.attributes.values():
            if attribute.form == "DW_FORM_exprloc":
                rocgdb_only = rocgdb_only or _in_expression(parser, attribute.value)
        if optimised and rocgdb_only:
            break
    return DebugInfo(optimised, rocgdb_only, lacks_cfa_rule)


def _read_frames(dwarf: DWARFInfo, parser: DWARFExprParser) -> tuple[str | None, bool]:
    """What in .debug_frame only ROCgdb can read, and whether a function has no CFA rule."""
    if (section := dwarf.debug_frame_sec) is None:
        return None, False
    section.stream.seek(0)
    if _LLVM_FRAMES in section.stream.read():
        return "LLVM's extended call frame information", False
    entries = [entry for entry in dwarf.CFI_entries() if isinstance(entry, CFIEntry)]
    arguments = (argument for entry in entries for each in entry.instructions for argument in each.args)
    extensions = (_in_expression(parser, argument) for argument in arguments if isinstance(argument, list))
    lacks_cfa_rule = any(isinstance(entry, FDE) and not _defines_cfa(entry) for entry in entries)
    return next(filter(None, extensions), None), lacks_cfa_rule


def _defines_cfa(function: FDE) -> bool:
    common = function.cie.instructions if function.cie else []
    return any(each.opcode in _DEFINES_CFA for each in (*common, *function.instructions))


def _in_expression(parser: DWARFExprParser, expression: Sequence[int]) -> str | None:
    try:
        names = [operation.op_name for operation in parser.parse_expr(expression)]
    except KeyError as unknown:  # The key is the opcode.
        return f"the DWARF operation {unknown.args[0]:#x}" if unknown.args[0] in _LLVM_OPERATIONS else None
    return next((name for name in names if name.startswith("DW_OP_xderef")), None)
