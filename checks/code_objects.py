"""One kernel compiled for many architectures, and what llvm-objdump and GDB each read in it."""

import re
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support import sources

from gdbproof.cache import Cache
from gdbproof.checking.plugin.workdir import COMPILE_SECONDS, Workdir
from gdbproof.errors import NotReady
from gdbproof.support.files import sha256

KERNEL = "add_offset"
_TARBALL = "code-objects.tar"


@dataclass(frozen=True)
class Listing:
    instructions: dict[int, str]
    lines: dict[int, int]
    """The address at which each source line first appears."""


def compile_all(workdir: Workdir, architectures: Sequence[str]) -> dict[str, Listing]:
    """Put ARCHITECTURE.co in the folder for each that the compiler has. Returns llvm-objdump's listings."""
    workdir.need("hipcc")
    machine, folder, session = workdir.machine, workdir.folder, workdir.session
    files = sources("kernel.hip", "code-objects.sh")
    workdir.put(files)

    def make(entry: Path) -> None:
        result = workdir.run_aside(["sh", "code-objects.sh", *architectures], timeout=COMPILE_SECONDS)
        if not result.ok:
            message = f"the code objects do not compile:\n{result.stopped or result.output[-600:]}"
            raise NotReady(message, hint="the testbed's hipcc or llvm-objdump is at fault, not GDB")
        machine.get(f"{folder}/{_TARBALL}", entry / _TARBALL)

    compiler = session.tools_id or machine.run(["hipcc", "--version"], timeout=COMPILE_SECONDS).output
    inputs = {name: sha256(content) for name, content in files.items()}
    inputs |= {"architectures": " ".join(architectures), "compiler": compiler}
    with tarfile.open(
        Cache(Path(session.cache)).get("program", "code objects", inputs, make) / _TARBALL
    ) as tar:
        made = {Path(each.name).name: file.read() for each in tar if (file := tar.extractfile(each))}
    workdir.put({name: content for name, content in made.items() if name.endswith(".co")})
    return {
        each: _objdump_listing(made[f"{each}.txt"].decode()) for each in architectures if f"{each}.co" in made
    }


def _objdump_listing(text: str) -> Listing:
    listing = Listing({}, {})
    line = 0
    for row in text.splitlines():
        if location := re.fullmatch(r"; .*kernel\.hip:(\d+)", row):
            line = int(location[1])
        elif found := re.fullmatch(r"\t(.*?) *// ([0-9A-F]+):.*", row):
            address = int(found[2], 16)
            listing.instructions[address] = found[1]
            listing.lines.setdefault(line, address)
            if found[1] == "s_endpgm":  # What follows is padding.
                break
    return listing


def gdb_listing(output: str) -> Listing:
    """From `disassemble` and `info line`. GDB may add a branch's target as a comment."""
    rows = re.findall(r"^ +0x([0-9a-f]+) <\+\d+>:\t(.*)", output, re.MULTILINE)
    starts = re.findall(r'^Line (\d+) of "[^"]*" starts at address 0x([0-9a-f]+)', output, re.MULTILINE)
    return Listing(
        {int(address, 16): text.partition("#")[0].strip() for address, text in rows},
        {int(line): int(address, 16) for line, address in reversed(starts)},
    )
