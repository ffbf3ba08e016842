"""How long `gdbproof explain` takes on a 500 MB log, and how much memory it needs."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

SIZE = 500_000_000
LAST_LINE = "g++: fatal error: Killed signal terminated program cc1plus"

# A verbose build and a test run, with many of the words that the known messages have too.
LINES = (
    "checking for {name}.h... yes",
    "checking whether {name} is declared... no",
    "  CXX    {name}.o",
    "g++ -x c++ -I. -I../../gdb -I../../gdb/../include -DHAVE_CONFIG_H -Wall -Werror=format-security -g -O2"
    " -c -o {name}.o -MT {name}.o -MMD -MP -MF ./.deps/{name}.Tpo ../../gdb/{name}.c",
    "make[3]: Entering directory '/build/gdb/{name}'",
    "\x1b[01m\x1b[K../../gdb/{name}.c:{number}:7:\x1b[m\x1b[K \x1b[01;35m\x1b[Kwarning: \x1b[m\x1b[K"
    "unused variable \u2018status\u2019 [-Wunused-variable]",
    '  {number} |     error (_("amd-dbgapi library version mismatch, got %d.%d.%d"),',
    "configure: WARNING: lib{name} is missing or unusable; some features may be unavailable.",
    "PASS: gdb.base/{name}.exp: attach to process {number} is not supported",
    "[New Thread 0x7ffff{number:07x} (LWP {number})]",
    "warning: could not read /usr/lib/debug/{name}.debug: No such file or directory",
    "Get:{number} http://example.org/debian trixie/main amd64 lib{name}-dev amd64 1.{number}-1 [{number} kB]",
)
NAMES = ("infrun", "amd-dbgapi-target", "linux-ptrace", "dwarf2/read", "errors", "python/py-value", "solib")


def write_log(path: Path) -> None:
    chance = random.Random(0)
    lines = (
        chance.choice(LINES).format(name=f"{chance.choice(NAMES)}{number % 97}", number=number)
        for number in range(50_000)
    )
    stretch = "".join(
        f"2026-01-05T10:{index // 1000:02}:{index % 60:02}.{index:07}Z {line}\n"
        for index, line in enumerate(lines)
    ).encode()
    with path.open("wb") as log:
        while log.tell() < SIZE:
            log.write(stretch)
        log.write(f"{LAST_LINE}\n".encode())


def measure(folder: Path) -> dict[str, float]:
    """The log's one fault is on its last line, so finding it shows that all of it was read."""
    log = folder / "explain.log"
    write_log(log)
    try:
        started = time.monotonic()
        argv = [sys.executable, "-m", "gdbproof", "explain", "--json", str(log)]
        with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
            assert process.stdout
            document = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - started
    finally:
        log.unlink()
    if [finding["line"] for finding in document["findings"]] != [LAST_LINE]:
        raise RuntimeError(f"explain misread the benchmark's log: {document}")
    return {"seconds": round(seconds, 1), "peak_mib": round(usage.ru_maxrss / 1024, 1)}
