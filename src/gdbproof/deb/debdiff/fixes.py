"""The patches without which Debian's GDB would have the feature and still fail on a GPU."""

import re
from dataclasses import dataclass
from pathlib import Path

from gdbproof.build.patches import Patch, read_patches
from gdbproof.recipe import RECIPES


@dataclass(frozen=True)
class Fix:
    name: str
    purpose: str
    """For the changelog."""
    majors: tuple[int, ...]
    """The versions of GDB that need it."""
    file: str
    line: bytes
    """One that it adds to `file`, by which it is known under any name."""

    @property
    def patch(self) -> Patch:
        return read_patches([RECIPES / "patches" / self.name])[0]


_FIXES = (
    Fix(
        "frame-without-cfa-rule.patch",
        "Do not crash when a GPU wave stops.",
        majors=(16, 17),
        file="gdb/dwarf2/frame.c",
        line=b"case CFA_UNSET:",
    ),
    Fix(
        "breakpoint-architecture.patch",
        "Stop in kernels with no debug info.",
        majors=(17,),
        file="gdb/linespec.c",
        line=b"sal.section = find_pc_section (sal.pc);",
    ),
)


def missing_fixes(major: int, folder: Path, series: str) -> tuple[Fix, ...]:
    """Those that neither upstream's source in `folder` nor a patch in the series has."""
    patches = [folder / "debian/patches" / name for name in re.findall(r"^[ \t]*([^#\s]\S*)", series, re.M)]

    def is_there(fix: Fix) -> bool:
        return any(path.is_file() and fix.line in path.read_bytes() for path in (folder / fix.file, *patches))

    return tuple(fix for fix in _FIXES if major in fix.majors and not is_there(fix))
