"""Finding a code object's atomics, calls and messages to the host, with llvm-objdump."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

_ROCM_FOLDER = "/opt/rocm/llvm/bin"

# As in "s_add_u32 s4, s4, 0x1c  // 000000001A04: 8004FF04 0000001C": the address, then the encoding.
_LINE = re.compile(
    r"\s+(?P<name>\w+)(?P<operands>.*?)// (?P<address>[0-9A-F]+): \w{8}(?: (?P<literal>\w{8}))?"
)
_ATOMIC = re.compile(
    r"\w+_atomic_\w+|ds_(pk_|cond_)?(add|r?sub|inc|dec|min|max|and|x?or|mskor|wrap|cmpst(ore)?|\w+xchg\w*)_\w+"
)
_WIDE_ATOMIC = re.compile(r"\w+_atomic_(cmpswap|add)_(x2|[bu]64)")


@dataclass(frozen=True)
class Instruction:
    address: int
    kind: Literal["add64", "cmpswap64", "other-atomic", "interrupt", "reference"]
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
    for line in filter(None, map(_LINE.match, listing)):
        name, address = line["name"], int(line["address"], 16)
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
