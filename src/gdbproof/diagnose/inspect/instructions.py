"""Just enough of AMD's instruction encodings to find atomics, calls and messages to the host.

An instruction is one to three 32-bit words. The top six bits of the first name its encoding.
"""

import re
import struct
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

_LITERAL = 255
# Source operands that, like a literal, announce one more word: the DPP and SDWA forms.
_LONG_SOURCES = (_LITERAL, 233, 234, 249, 250)
_SOP1, _SOPC = 0b101111101, 0b101111110
_DS = 0b110110
_DS_ATOMICS = frozenset(
    [*range(13), *range(16, 20), 21, 23, 24, *range(32, 53), *range(64, 77), *range(80, 84), *range(96, 116)]
)


@dataclass(frozen=True)
class Family:
    generation: int
    get_pc: int
    interrupt: int
    """The whole of `s_sendmsg sendmsg(MSG_INTERRUPT)`."""
    with_constant: Container[int]
    """The VOP2 opcodes that a constant always follows."""
    ds_atomics: Container[int]
    memory_atomics: Container[int]
    wide_atomics: Mapping[int, str]
    """The opcodes of the 64-bit add and compare-and-swap."""


_GFX9 = Family(
    generation=9,
    get_pc=0x1C,
    interrupt=0xBF900001,
    with_constant=(0x17, 0x18, 0x24, 0x25),
    ds_atomics=_DS_ATOMICS | {53, 92, 124, 183, 184},
    memory_atomics=range(0x40, 0x6D),
    wide_atomics={0x61: "cmpswap64", 0x62: "add64"},
)
_GFX10 = Family(
    generation=10,
    get_pc=0x1F,
    interrupt=0xBF900001,
    with_constant=(0x20, 0x21, 0x2C, 0x2D, 0x37, 0x38),
    ds_atomics=_DS_ATOMICS | {85},
    memory_atomics=range(0x30, 0x61),
    wide_atomics={0x51: "cmpswap64", 0x52: "add64"},
)
_GFX11 = Family(
    generation=11,
    get_pc=0x47,
    interrupt=0xBFB60001,
    with_constant=(0x2C, 0x2D, 0x37, 0x38),
    ds_atomics=_DS_ATOMICS | {121},
    memory_atomics={*range(0x33, 0x4E), 0x50, 0x51, 0x52, 0x56, 0x59, 0x5A},
    wide_atomics={0x42: "cmpswap64", 0x43: "add64"},
)
_FAMILIES = {
    r"gfx[89]\w\w|gfx9-.*": _GFX9,
    r"gfx10\w\w|gfx10-.*": _GFX10,
    r"gfx11\w\w|gfx11-.*": _GFX11,
    r"gfx120\w|gfx12-generic": replace(_GFX11, generation=12),
}


def family_of(arch: str) -> Family | None:
    return next((family for names, family in _FAMILIES.items() if re.fullmatch(names, arch)), None)


@dataclass
class Contents:
    """What one function's own instructions hold."""

    atomics: Counter[str] = field(default_factory=Counter)
    interrupts_host: bool = False
    addresses: set[int] = field(default_factory=set)
    """The addresses that it works out from the program counter, as each direct call does."""


def read_function(code: bytes, address: int, family: Family) -> Contents:
    count = len(code) // 4
    words = (*struct.unpack_from(f"<{count}I", code), 0)
    contents = Contents()
    program_counter = None
    index = 0
    while index < count:
        word = words[index]
        if kind := _atomic(word, family):
            contents.atomics[kind] += 1
        elif word == family.interrupt:
            contents.interrupts_host = True
        elif word >> 23 == _SOP1 and _bits(word, 8, 8) == family.get_pc:
            program_counter = address + 4 * (index + 1)
        elif program_counter is not None and word & 0xFF80FF00 == 0x8000FF00:  # s_add_u32 with a literal
            contents.addresses.add((program_counter + words[index + 1]) % 2**32)
            program_counter = None
        index += _length(word, words[index + 1], family)
    return contents


def _bits(word: int, lowest: int, count: int) -> int:
    return word >> lowest & (1 << count) - 1


def _atomic(word: int, family: Family) -> str | None:
    encoding = word >> 26
    if encoding == _DS:
        return "other" if _bits(word, 17 if family.generation == 9 else 18, 8) in family.ds_atomics else None
    if family.generation < 12 and encoding in (0b110111, 0b111000):  # FLAT, MUBUF
        opcode = _bits(word, 18, 7)
    elif family.generation == 12 and encoding in (0b111011, 0b110001):  # VFLAT, VBUFFER
        opcode = _bits(word, 14, 8)
    else:
        return None
    return family.wide_atomics.get(opcode, "other") if opcode in family.memory_atomics else None


def _length(word: int, second: int, family: Family) -> int:
    """In words. Without this, a constant could pass for an instruction."""
    if word >> 31 == 0:  # VOP1, VOP2, VOPC
        return 1 + (_bits(word, 0, 9) in _LONG_SOURCES or word >> 25 in family.with_constant)
    if word >> 30 == 0b10:
        return 1 + (_LITERAL in _scalar_sources(word))
    encoding = word >> 26
    if family.generation >= 10 and encoding in (0b110101, 0b110011):  # VOP3, VOP3P
        sources = (_bits(second, 9, 9), _bits(second, 18, 9))
        return 2 + (_bits(second, 0, 9) in _LONG_SOURCES or _LITERAL in sources)
    if family.generation >= 11 and encoding == 0b110010:  # VOPD, whose opcodes 1 and 2 take a constant
        with_constant = {_bits(word, 22, 4), _bits(word, 17, 5)} & {1, 2}
        return 2 + bool(with_constant or _LITERAL in (_bits(word, 0, 9), _bits(second, 0, 9)))
    if family.generation == 12 and encoding in (0b111011, 0b110001, 0b110100, 0b111001):  # memory, images
        return 3
    return 2


def _scalar_sources(word: int) -> Sequence[int]:
    if word >> 23 == _SOP1:
        return [_bits(word, 0, 8)]
    if word >> 23 == _SOPC or word >> 28 != 0b1011:
        return [_bits(word, 0, 8), _bits(word, 8, 8)]
    return []
