"""The kernels of a code object, and what each one uses, itself or through the functions that it calls.

The metadata cannot say: without optimisation every kernel asks for printf's buffer. So the code is read.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from elftools.elf.elffile import ELFFile

from gdbproof.diagnose.inspect.instructions import Contents, Family, family_of, read_function

# The device library and assert use atomics and hostcalls for their own ends, so their calls are not followed.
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
    address: int
    code: bytes


def read_kernels(elf: ELFFile, metadata: Mapping[str, Any], arch: str) -> tuple[Kernel, ...]:
    symbols = [str(kernel[".symbol"]).removesuffix(".kd") for kernel in metadata.get("amdhsa.kernels", ())]
    family = family_of(arch)
    facts = _facts(elf, family, buffered_printf="amdhsa.printf" in metadata) if family else {}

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


def _facts(elf: ELFFile, family: Family, *, buffered_printf: bool) -> dict[str, set[str]]:
    """By name, what is true of each function. A fact that ends in ? is a doubt."""
    if (text := elf.get_section_by_name(".text")) is None:
        return {}
    functions = {function.address: function for function in _functions(elf, text["sh_addr"], text.data())}
    text_range = range(text["sh_addr"], text["sh_addr"] + text["sh_size"])
    # Inlined, the buffered kind of printf is an atomic like any other.
    printf_hides = buffered_printf and not any(_named(each, _PRINTF) for each in functions.values())
    is_string = _string_test(elf)
    facts: dict[int, set[str]] = {}
    callers = defaultdict(list)
    for address, function in functions.items():
        if _named(function, _RUNTIME):
            facts[address] = {"printf"} if _named(function, _PRINTF) else set()
            continue
        contents = read_function(function.code, address, family)
        unclear = printf_hides and contents.atomics
        facts[address] = set(_DOUBTS) if unclear else _own_facts(contents, is_string)
        for target in contents.addresses:
            if target in functions:
                callers[target].append(address)
            elif target in text_range and target - address not in range(len(function.code)):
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


def _functions(elf: ELFFile, text_address: int, text: bytes) -> Iterator[_Function]:
    """A function that states no size, as in assembly, reaches to the next."""
    table: Any = elf.get_section_by_name(".symtab") or elf.get_section_by_name(".dynsym")
    names = defaultdict(list)
    sizes = {}
    for symbol in table.iter_symbols() if table else ():
        offset = symbol["st_value"] - text_address
        if symbol["st_info"]["type"] == "STT_FUNC" and offset in range(len(text)):
            names[offset].append(symbol.name)
            sizes[offset] = symbol["st_size"] or len(text)
    starts = sorted(names)
    for start, following in zip(starts, [*starts[1:], len(text)], strict=False):
        yield _Function(
            names[start], text_address + start, text[start : min(following, start + sizes[start])]
        )


def _own_facts(contents: Contents, is_string: Callable[[int], bool]) -> set[str]:
    atomics = contents.atomics
    if not contents.interrupts_host:
        return {"atomics"} if atomics else set()
    # An inlined hostcall, which brings 64-bit atomics of its own.
    if atomics["other"]:
        # An inlined malloc looks like this too, but has no format string.
        return {"printf", "atomics"} if any(map(is_string, contents.addresses)) else set(_DOUBTS)
    if atomics["cmpswap64"] == _SWAPS_PER_HOSTCALL * atomics["add64"]:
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
