"""The kernels of a code object, and what each one uses, itself or through the functions that it calls.

The metadata cannot say: without optimisation every kernel asks for printf's buffer. So the code is read.
"""

import os
import re
import subprocess
import tempfile
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from elftools.elf.elffile import ELFFile

_ROCM_FOLDER = "/opt/rocm/llvm/bin"

# As in "s_add_u32 s4, s4, 0x1c  // 000000001A04: 8004FF04 0000001C": the address, then the encoding.
_LINE = re.compile(
    r"\s+(?P<name>\w+)(?P<operands>.*?)// (?P<address>[0-9A-F]+): \w{8}(?: (?P<literal>\w{8}))?"
)
_ATOMIC = re.compile(
    r"\w+_atomic_\w+|ds_(pk_|cond_)?(add|r?sub|inc|dec|min|max|and|x?or|mskor|wrap|cmpst(ore)?|\w+xchg\w*)_\w+"
)
_RELOAD = re.compile(r"buffer_load_dword\w* \S+, off, |scratch_load_")
_WIDENS_EXEC = re.compile(r"s_or_b(32|64) exec\w*, exec|s_or_saveexec_b(32|64) \S+, s")
_WIDE_ATOMIC = re.compile(r"\w+_atomic_(cmpswap|add)_(x2|[bu]64)")


@dataclass(frozen=True)
class Instruction:
    address: int
    kind: Literal["add64", "cmpswap64", "other-atomic", "interrupt", "reference", "early-reload"]
    target: int = 0
    """For a reference, the address that it computes from the program counter, as each direct call does."""


class CannotDisassemble(Exception):
    """The message says why, and what to install."""


@cache
def find_objdump() -> Path | None:
    """The newest on PATH, since each GPU needs an LLVM that is new enough. Debian's have a version suffix."""

    def version(path: Path) -> float:
        found = re.search(r"llvm-(?:objdump-)?([0-9]+)", str(path.resolve()))
        return int(found[1]) if found else float("inf")  # ROCm's own, or one that the user built.

    folders = map(Path, [*os.get_exec_path(), _ROCM_FOLDER])
    programs = (path for folder in folders for path in sorted(folder.glob("llvm-objdump*")))
    return max((path for path in programs if os.access(path, os.X_OK)), key=version, default=None)


def disassemble(code_object: bytes, arch: str) -> list[Instruction]:
    """The instructions of interest, in the order of their addresses."""
    if not (objdump := find_objdump()):
        raise CannotDisassemble("llvm-objdump is not installed; Debian has it in the llvm package")
    with tempfile.NamedTemporaryFile() as copy, tempfile.TemporaryFile() as complaints:
        copy.write(code_object)
        copy.flush()
        argv = [str(objdump), "--disassemble", "--section=.text", f"--mcpu={arch}", copy.name]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=complaints, errors="replace") as process:
            assert process.stdout
            instructions = list(parse(process.stdout))
        complaints.seek(0)
        if b"not a recognized processor" in complaints.read(1000):
            raise CannotDisassemble(f"{objdump} does not know {arch}; install a newer LLVM")
    if process.returncode != 0:
        raise CannotDisassemble(f"{objdump} failed on the code for {arch}; a newer LLVM may read it")
    return instructions


def parse(listing: Iterable[str]) -> Iterator[Instruction]:
    program_counter = None
    reloaded = False
    for line in filter(None, map(_LINE.match, listing)):
        name, address = line["name"], int(line["address"], 16)
        # A reload from the stack just before exec is widened misses the lanes that come back.
        if reloaded and _WIDENS_EXEC.match(name + line["operands"]):
            yield Instruction(address, "early-reload")
        if name not in ("v_readlane_b32", "s_waitcnt", "s_nop"):
            reloaded = bool(_RELOAD.match(name + line["operands"]))
        if wide := _WIDE_ATOMIC.fullmatch(name):
            yield Instruction(address, "add64" if wide[1] == "add" else "cmpswap64")
        elif _ATOMIC.fullmatch(name):
            yield Instruction(address, "other-atomic")
        elif name == "s_sendmsg" and "(MSG_INTERRUPT)" in line["operands"]:
            yield Instruction(address, "interrupt")
        elif name == "s_getpc_b64":
            program_counter = address + 4
        elif name in ("s_add_u32", "s_add_co_u32") and program_counter and line["literal"]:
            yield Instruction(address, "reference", (program_counter + int(line["literal"], 16)) % 2**32)
            program_counter = None


# The device library and assert use atomics and hostcalls internally, so their calls are not followed.
_RUNTIME = re.compile(r"__ockl_(?!atomic)|__assert_?fail|__printf_")
_PRINTF = re.compile(r"__ockl_printf_|__printf_")
# A hostcall pops, pushes and returns a packet, with two compare-and-swaps each, and adds to a signal.
_SWAPS_PER_HOSTCALL = 6
_UNKNOWN_USES = frozenset({"printf?", "atomics?"})
_TEXT = re.compile(rb"[\t-\r\x1b-\xf4]{3}")


@dataclass(frozen=True)
class Kernel:
    name: str
    symbol: str
    printf: bool | None
    atomics: bool | None
    """None where the code does not show it."""


@dataclass(frozen=True)
class _Function:
    names: list[str]
    addresses: range


def read_kernels(
    elf: ELFFile, metadata: Mapping[str, Any], instructions: Sequence[Instruction] | None
) -> tuple[Kernel, ...]:
    symbols = [str(kernel[".symbol"]).removesuffix(".kd") for kernel in metadata.get("amdhsa.kernels", ())]
    used = (
        {}
        if instructions is None
        else _uses_by_function(elf, instructions, buffered_printf="amdhsa.printf" in metadata)
    )

    def uses(symbol: str, what: str) -> bool | None:
        known = used.get(symbol, _UNKNOWN_USES)
        return True if what in known else None if f"{what}?" in known else False

    return tuple(
        Kernel(plain_name(each), each, uses(each, "printf"), uses(each, "atomics")) for each in symbols
    )


def plain_name(symbol: str) -> str:
    """A C++ function's qualified name, without its parameters and template arguments."""
    start = re.match(r"_Z(N?)", symbol)
    parts: list[str] = []
    position = start.end() if start else 0
    while start and (length := re.compile(r"L?(\d{1,4})").match(symbol, position)):
        position = length.end() + int(length[1])
        parts.append(symbol[length.end() : position].replace("_GLOBAL__N_1", "(anonymous namespace)"))
        if not start[1]:
            break
    return "::".join(parts) or symbol


def _uses_by_function(
    elf: ELFFile, instructions: Sequence[Instruction], *, buffered_printf: bool
) -> dict[str, set[str]]:
    """What each function uses, by its name: printf or atomics, with ? if that is uncertain."""
    if (text := elf.get_section_by_name(".text")) is None:
        return {}
    text_range = range(text["sh_addr"], text["sh_addr"] + text["sh_size"])
    functions = {function.addresses.start: function for function in _functions(elf, text_range)}
    addresses = [each.address for each in instructions]
    # Inlined, the buffered kind of printf is an atomic like any other.
    printf_hides = buffered_printf and not any(_named(each, _PRINTF) for each in functions.values())
    is_string = _string_test(elf)
    used: dict[int, set[str]] = {}
    callers = defaultdict(list)
    for address, function in functions.items():
        if _named(function, _RUNTIME):
            used[address] = {"printf"} if _named(function, _PRINTF) else set()
            continue
        own = instructions[bisect_left(addresses, address) : bisect_left(addresses, function.addresses.stop)]
        targets = {each.target for each in own if each.kind == "reference"}
        used[address] = _own_uses(own, has_string=any(map(is_string, targets)), printf_hides=printf_hides)
        for target in targets:
            if target in functions:
                callers[target].append(address)
            elif target in text_range and target not in function.addresses:
                used[address].update(_UNKNOWN_USES)
    _propagate(used, callers)
    return {name: used[address] for address, function in functions.items() for name in function.names}


def _string_test(elf: ELFFile) -> Callable[[int], bool]:
    """Tells whether an address is that of a constant string."""
    section = elf.get_section_by_name(".rodata")
    start, constants = (section["sh_addr"], section.data()) if section else (0, b"")
    return lambda address: address >= start and bool(_TEXT.match(constants, address - start))


def _named(function: _Function, pattern: re.Pattern[str]) -> bool:
    return any(pattern.match(name) for name in function.names)


def _functions(elf: ELFFile, text: range) -> Iterator[_Function]:
    """A function that states no size, as in assembly, reaches to the next."""
    table: Any = elf.get_section_by_name(".symtab") or elf.get_section_by_name(".dynsym")
    names = defaultdict(list)
    ends = {}
    for symbol in table.iter_symbols() if table else ():
        if symbol["st_info"]["type"] == "STT_FUNC" and (start := symbol["st_value"]) in text:
            names[start].append(symbol.name)
            ends[start] = start + symbol["st_size"] if symbol["st_size"] else text.stop
    for start, following in pairwise([*sorted(names), text.stop]):
        yield _Function(names[start], range(start, min(following, ends[start])))


def _own_uses(instructions: Sequence[Instruction], *, has_string: bool, printf_hides: bool) -> set[str]:
    counts = Counter(each.kind for each in instructions)
    has_atomics = counts["add64"] or counts["cmpswap64"] or counts["other-atomic"]
    if has_atomics and printf_hides:
        return set(_UNKNOWN_USES)
    if not counts["interrupt"]:
        return {"atomics"} if has_atomics else set()
    # An inlined hostcall, which brings 64-bit atomics of its own.
    if counts["other-atomic"]:
        # An inlined malloc looks like this too, but has no format string.
        return {"printf", "atomics"} if has_string else set(_UNKNOWN_USES)
    if counts["cmpswap64"] == _SWAPS_PER_HOSTCALL * counts["add64"]:
        return {"printf"}
    return {"printf", "atomics?"}


def _propagate(used: Mapping[int, set[str]], callers: Mapping[int, Sequence[int]]) -> None:
    """Propagate each function's uses to its callers."""
    changed = list(used)
    while changed:
        callee = changed.pop()
        for caller in callers.get(callee, ()):
            if not used[callee] <= used[caller]:
                used[caller].update(used[callee])
                changed.append(caller)
