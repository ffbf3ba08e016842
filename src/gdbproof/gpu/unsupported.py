"""Which of GDB, amd-dbgapi, the compiler and the runtime lacks a GPU's architecture, and what has it."""

from typing import Literal

from gdbproof.cards import ARCHITECTURES
from gdbproof.errors import NotReady
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.recipe import version_key

_NEVER = "no release of ROCm up to 7.2 can debug it: choose another GPU with --gpu, or pass --simulate"


class Unsupported(NotReady):
    """A part of the testbed does not know the GPU's architecture."""

    cause = "gpu-arch-unsupported"


def debugger_lacks(architecture: str, gdb: GdbInfo, dbgapi_version: str | None) -> Unsupported:
    """A GDB offers only the architectures that both it and its library know, so its version says which."""
    library = f"amd-dbgapi {dbgapi_version}" if dbgapi_version else "amd-dbgapi"
    if not (needs := ARCHITECTURES.get(architecture)):
        return Unsupported(f"{library} lacks {architecture}", hint=_NEVER)
    if gdb.flavour == "upstream" and version_key(gdb.version or "")[0] < needs.gdb:
        hint = f"GDB {needs.gdb} has it: use the recipe gdb-{needs.gdb}"
        return Unsupported(f"GDB {gdb.version} lacks {architecture}", hint=hint)
    rocm = needs.rocm
    ways = f"--suite {rocm.suite}" + (f", or --dbgapi {rocm.recipe}" if rocm.recipe else "")
    return Unsupported(
        f"GDB {gdb.version} knows {architecture}, but its {library} does not",
        hint=f"amd-dbgapi {rocm.dbgapi} (ROCm {rocm.version}) has it: use {ways}",
    )


def rocm_lacks(architecture: str, part: Literal["compiler", "runtime"], evidence: str) -> Unsupported:
    hint = _NEVER
    if needs := ARCHITECTURES.get(architecture):
        rocm = needs.rocm
        hint = f"ROCm {rocm.version} has it: build with --suite {rocm.suite}, or use --testbed IMAGE"
    return Unsupported(f"the testbed's {part} lacks {architecture}: {evidence}", hint=hint)
