"""Making a HIP program run on the CPU, line for line, against the stand-in runtime in checks/stand-in/."""

import re

from gdbproof.files import DATA

INCLUDE_FOLDER = "stand-in"
_HEADER = "hip/hip_runtime.h"

# Comments and literals are matched only to be passed over.
_LAUNCH = re.compile(
    rb"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'|(<<<)|(>>>)""", re.DOTALL
)


def stand_in_files() -> dict[str, bytes]:
    return {f"{INCLUDE_FOLDER}/{_HEADER}": (DATA / "checks" / INCLUDE_FOLDER / _HEADER).read_bytes()}


def for_the_cpu(name: str, source: bytes) -> bytes:
    """A copy in which `kernel<<<grid>>>(arguments)` is plain C++, and whose lines GDB finds in the original."""
    in_launch = False

    def rewrite(token: re.Match[bytes]) -> bytes:
        nonlocal in_launch
        if token[1] and not in_launch:
            in_launch = True
            return b" % gdbproof::Launch("
        if token[2] and in_launch:
            in_launch = False
            return b")"
        return token[0]

    literal = b"".join(b"\\%03o" % byte for byte in name.encode(errors="surrogateescape"))
    return b'#line 1 "' + literal + b'"\n' + _LAUNCH.sub(rewrite, source)
