"""Seeded kernels whose variables have known values (kernels.py), and what holds GDB to them (judge.py)."""

import json
import re
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from oracle.kernels import Kernel


def files_for(kernel: Kernel, *, lanes: int, optimised: bool) -> dict[str, bytes]:
    """What `gdb -x judge.py` needs beside the program. It tries this many lanes at each statement."""
    description = asdict(kernel) | {"lanes": lanes, "optimised": optimised}
    judge = Path(__file__).with_name("judge.py")
    return {"kernel.json": json.dumps(description).encode(), judge.name: judge.read_bytes()}


def counts_in(output: str) -> Counter[str]:
    """The judge's counts, such as "values right". There are none unless it reached the kernel's end."""
    found = re.search(r"^counts: (.*)", output, re.MULTILINE)
    return Counter(json.loads(found[1]) if found else {})
