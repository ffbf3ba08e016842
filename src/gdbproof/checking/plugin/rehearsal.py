"""Making a HIP program run on the CPU, line for line, against the stand-in runtime in checks/stand-in/."""

import os
import re
from collections.abc import Collection, Container, Iterable, Mapping

from gdbproof.support.files import DATA

_STAND_IN = "stand-in"
_COPIES = "rehearsal-copies"
# `step` does not enter the real runtime either. The pipe swallows GDB's acknowledgement.
STEP_OVER_THE_STAND_IN = f"pipe skip -gfile {_STAND_IN}/hip/*.h | cat >/dev/null"

_TOKEN = re.compile(
    rb"""
    # Comments, literals and operator<< <T> are matched only to be passed over.
      //[^\n]*+ | /\*.*?(?:\*/|\Z) | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16}+)\(.*?(?:\)(?P=fence)"|\Z)
    | "(?>(?:\\.|[^"\\\n])*)"? | '(?:\\.|[^'\\\n])' | operator\s*+<<
    | extern[ \t]++__shared__[ \t]++(?P<type>[\w:<> \t*]{1,100})\b(?P<array>\w++)[ \t]*+\[[ \t]*+\]
    | (?P<macro>hipLaunchKernelGGL[\s(]++(?:HIP_KERNEL_NAME[\s(]++)?)?
      (?P<name>(?:::)?\w++(?>(?:::\w++)*))(?P<launched>(?(macro)(?=\s*+[,)])|(?=\s*+<<<)))?
    | (?P<bracket><<<|>>>|[()])
    """,
    re.DOTALL | re.VERBOSE,
)


def files_for(sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """The stand-in, and copies of the sources that compile against it."""
    checks = DATA / "checks"
    headers = {str(path.relative_to(checks)): path.read_bytes() for path in checks.glob(f"{_STAND_IN}/*/*.h")}
    templates = kernel_templates(sources.values())
    copies = _copies_folder(sources)
    return headers | {
        os.path.normpath(f"{copies}/{name}"): for_the_cpu(name, text, templates)
        for name, text in sources.items()
    }


def _copies_folder(sources: Iterable[str]) -> str:
    """Deep enough for the copies of sources from outside the scenario's folder."""
    return _COPIES + "/scenario" * max((name.split("/").count("..") for name in sources), default=0)


def compiler_arguments(words: Iterable[str], sources: Collection[str]) -> list[str]:
    """hipcc's arguments as g++ needs them."""
    copies = _copies_folder(sources)
    arguments = ["-isystem", _STAND_IN, "-I", copies, "-iquote", "."]
    for word in words:
        if word in sources:
            arguments += ["-x", "c++", f"{copies}/{word}", "-x", "none"]
        elif word.startswith("-I") and word != "-I":
            arguments += [f"-I{copies}/{word[2:]}", word]
        elif not word.startswith(("--offload-", "--amdgpu-", "-fgpu-", "-fno-gpu-", "-munsafe-fp-atomics")):
            arguments.append(word)
    return arguments


def kernel_templates(sources: Iterable[bytes]) -> set[bytes]:
    """The names of kernels that are templates, and perhaps a few other names."""
    declarations = (piece for source in sources for piece in re.split(rb"[;{}]", source))
    heads = (piece for piece in declarations if b"template" in piece and b"__global__" in piece)
    return {name for head in heads for name in re.findall(rb"\b(\w++)\s*+\(", head)}


def for_the_cpu(name: str, source: bytes, templates: Container[bytes] = ()) -> bytes:
    """A copy in which `kernel<<<grid>>>(arguments)` is plain C++, with the original's name and lines."""
    depth: int | None = None  # of the parentheses between <<< and >>>

    def rewrite(token: re.Match[bytes]) -> bytes:
        nonlocal depth
        if token["array"]:
            return b"GDBPROOF_DYNAMIC_SHARED(%s, %s)" % (token["array"], token["type"].strip())
        if token["launched"] is not None and token["name"].rpartition(b":")[2] in templates:
            return (token["macro"] or b"") + b"GDBPROOF_DEDUCED(%s)" % token["name"]
        match token["bracket"], depth:
            case b"<<<", None:
                depth = 0
                return b" % gdbproof::Launch("
            case b">>>", 0:
                depth = None
                return b")"
            case b"(" | b")" as bracket, int(level):
                depth = level + (1 if bracket == b"(" else -1)
        return token[0]

    literal = b"".join(b"\\%03o" % byte for byte in name.encode(errors="surrogateescape"))
    return b'#line 1 "' + literal + b'"\n' + _TOKEN.sub(rewrite, source)
