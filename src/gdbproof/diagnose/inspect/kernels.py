"""The kernels of a code object, and what each one uses, itself or through the functions that it calls.

The metadata cannot say: without optimisation every kernel asks for printf's buffer. So the code is read.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from elftools.elf.elffile import ELFFile

from gdbproof.diagnose.inspect.disassembly import Instruction

# The device library and assert use atomics and hostcalls internally, so their calls are not followed.
_RUNTIME = re.compile(r"__ockl_(?!atomic)|__assert_?fail|__printf_")
_PRINTF = re.compile(r"__ockl_printf_|__printf_")
# A hostcall pops, pushes and returns a packet, with two compare-and-swaps each, and adds to a signal.
_SWAPS_PER_HOSTCALL = 6
_DOUBTS = frozenset({"printf?", "atomics?"})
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
    facts = (
        {} if instructions is None else _facts(elf, instructions, buffered_printf="amdhsa.printf" in metadata)
    )

    def uses(symbol: str, what: str) -> bool | None:
        known = facts.get(symbol, _DOUBTS)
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


def _facts(
    elf: ELFFile, instructions: Sequence[Instruction], *, buffered_printf: bool
) -> dict[str, set[str]]:
    """By name, what is true of each function. A fact that ends in ? may be true."""
    if (text := elf.get_section_by_name(".text")) is None:
        return {}
    text_range = range(text["sh_addr"], text["sh_addr"] + text["sh_size"])
    functions = {function.addresses.start: function for function in _functions(elf, text_range)}
    places = [each.address for each in instructions]
    # Inlined, the buffered kind of printf is an atomic like any other.
    printf_hides = buffered_printf and not any(_named(each, _PRINTF) for each in functions.values())
    is_string = _string_test(elf)
    facts: dict[int, set[str]] = {}
    callers = defaultdict(list)
    for address, function in functions.items():
        if _named(function, _RUNTIME):
            facts[address] = {"printf"} if _named(function, _PRINTF) else set()
            continue
        own = instructions[bisect_left(places, address) : bisect_left(places, function.addresses.stop)]
        targets = {each.target for each in own if each.kind == "reference"}
        facts[address] = _own_facts(own, has_string=any(map(is_string, targets)), printf_hides=printf_hides)
        for target in targets:
            if target in functions:
                callers[target].append(address)
            elif target in text_range and target not in function.addresses:
                facts[address].update(_DOUBTS)
    _spread(facts, callers)
    return {name: facts[address] for address, function in functions.items() for name in function.names}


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


def _own_facts(instructions: Sequence[Instruction], *, has_string: bool, printf_hides: bool) -> set[str]:
    counts = Counter(each.kind for each in instructions)
    has_atomics = counts["add64"] or counts["cmpswap64"] or counts["other-atomic"]
    if has_atomics and printf_hides:
        return set(_DOUBTS)
    if not counts["interrupt"]:
        return {"atomics"} if has_atomics else set()
    # An inlined hostcall, which brings 64-bit atomics of its own.
    if counts["other-atomic"]:
        # An inlined malloc looks like this too, but has no format string.
        return {"printf", "atomics"} if has_string else set(_DOUBTS)
    if counts["cmpswap64"] == _SWAPS_PER_HOSTCALL * counts["add64"]:
        return {"printf"}
    return {"printf", "atomics?"}


def _spread(facts: Mapping[int, set[str]], callers: Mapping[int, Sequence[int]]) -> None:
    """Make what is true of a function true of all that call it."""
    changed = list(facts)
    while changed:
        callee = changed.pop()
        for caller in callers.get(callee, ()):
            if not facts[callee] <= facts[caller]:
                facts[caller].update(facts[callee])
                changed.append(caller)
