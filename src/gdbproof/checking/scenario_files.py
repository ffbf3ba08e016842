"""The files of a scenario: those in its folder, and the sources outside it that its program uses."""

# Unlike those of Path, the tests of os.path do not raise on a flag that is too long to be a name.
# ruff: noqa: PTH110, PTH112, PTH113

import codecs
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.support.files import MIB, human_size, read_bytes

SIZE_LIMIT = 64 * MIB
FILE_LIMIT = 1000
PROGRAM_SUFFIXES = (".hip", ".c", ".cc", ".cpp", ".cxx")

_SOURCE_SUFFIXES = (*PROGRAM_SUFFIXES, ".cu", ".cl", ".h", ".hh", ".hpp", ".hxx", ".cuh")
_INCLUDE = re.compile(rb'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n\0]++)[">]', re.MULTILINE)
_PATH_FLAG = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include|)(.*)", re.DOTALL)
_TESTBEDS_OWN = ("/usr/", "/opt/", "/lib", "/etc/", "/dev/")


def is_source(name: str) -> bool:
    return name.lower().endswith(_SOURCE_SUFFIXES)


def check_name(path: Path) -> None:
    """Engines and reports carry only UTF-8."""
    if (shown := os.fsencode(path).decode(errors="backslashreplace")) != str(path):
        raise BadInput(f"the name {shown} is not UTF-8", hint="rename it, or move it out of the scenario")


def list_files(folder: Path) -> list[str]:
    """The files under the folder, through links too. Hidden ones are left out."""
    names: list[str] = []
    size = 0
    for parent, folders, files in os.walk(folder, followlinks=True):
        inside = Path(parent).relative_to(folder)
        above = [(folder / step).resolve() for step in (inside, *inside.parents)]
        folders[:] = [
            name for name in folders if not (name[0] == "." or _leads_back(Path(parent, name), above))
        ]
        for name in files:
            if not name.startswith(".") and (path := Path(parent, name)).is_file():
                check_name(path)
                names.append(str(inside / name))
                size += path.stat().st_size
                _check_limits(folder, len(names), size)
    return sorted(names)


def _leads_back(path: Path, above: Sequence[Path]) -> bool:
    return any(step.is_relative_to(path.resolve()) for step in above)


def _check_limits(folder: Path, count: int, size: int) -> None:
    if size > SIZE_LIMIT or count > FILE_LIMIT:
        limits = f"{human_size(SIZE_LIMIT)} or {FILE_LIMIT} files"
        raise BadInput(
            f"{folder} holds more than {limits}, the limit for a scenario",
            hint="name a folder with just the program, the script and the transcript",
        )


def read_file(path: Path) -> bytes:
    return (
        read_code(path, "source file") if is_source(path.name) else read_bytes(path, "scenario", SIZE_LIMIT)
    )


def read_code(path: Path, kind: str) -> bytes:
    """Without what Windows editors and web pages add, which GDB or the compiler would show or refuse."""
    content = read_bytes(path, kind, SIZE_LIMIT)
    if b"\0" in content:
        raise BadInput(f"the {kind} {path} is not UTF-8 text", hint="save it as UTF-8")
    return re.sub(rb"\r\n?", b"\n", content.removeprefix(codecs.BOM_UTF8)).replace("\xa0".encode(), b" ")


def includes(content: bytes) -> Iterator[str]:
    return map(os.fsdecode, _INCLUDE.findall(content))


def relative_flags(folder: Path, flags: Sequence[str]) -> tuple[str, ...]:
    """The flags, with absolute paths to the user's own files made relative, since those files are copied."""
    return tuple(
        option + os.path.relpath(os.path.realpath(path), folder)
        if path.startswith("/") and not path.startswith(_TESTBEDS_OWN) and _is_input(option, path)
        else option + path
        for option, path in map(_split_flag, flags)
    )


def _is_input(option: str, path: str) -> bool:
    return os.path.isdir(path) or (os.path.exists(path) and (bool(option) or is_source(path)))


def _split_flag(flag: str) -> tuple[str, str]:
    found = _PATH_FLAG.fullmatch(flag)
    assert found
    return found[1], found[2]


def files_outside(folder: Path, files: Mapping[str, bytes], flags: Sequence[str]) -> dict[str, bytes]:
    """What the flags name and the sources include from outside the folder, by paths that start with `..`."""
    paths = [path for _, path in map(_split_flag, flags) if path and not path.startswith(("-", "/"))]
    searched = [path for path in paths if os.path.isdir(folder / path)]
    found: dict[str, bytes] = {}
    size = sum(map(len, files.values()))
    pending = [name for name in files if is_source(name)]

    def add(path: str) -> None:
        nonlocal size
        name = os.path.normpath(path)
        if name.startswith("../") and name not in found and os.path.isfile(folder / name):
            check_name(folder / name)
            found[name] = read_file(folder / name)
            pending.append(name)
            size += len(found[name])
            _check_limits(folder, len(files) + len(found), size)

    for path in paths:
        add(path)
    while pending:
        name = pending.pop()
        for included in includes(found[name] if name in found else files[name]):
            for searched_folder in (Path(name).parent, *map(Path, searched)):
                add(str(searched_folder / included))
    return found
