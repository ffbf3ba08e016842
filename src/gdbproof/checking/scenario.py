"""A scenario: a folder with a program, a GDB script and the transcript that they must give."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gdbproof.checking.manifest import MANIFEST, Manifest
from gdbproof.checking.session import Session
from gdbproof.errors import BadInput, suggest
from gdbproof.results import Level
from gdbproof.support.files import DATA, MIB, human_size, read_bytes, read_text
from gdbproof.support.tomlfile import read_toml
from gdbproof.transcript import compare, read_transcript

BUILT_IN = DATA / "checks" / "scenarios"
SIZE_LIMIT = 64 * MIB
FILE_LIMIT = 1000
NEW_GOLDEN = "transcript.txt"
_SUFFIXES = {
    "program": (".hip", ".c", ".cc", ".cpp", ".cxx"),
    "script": (".gdb",),
    "golden": (".txt", ".golden", ".log", ".out", ".expected"),
}
_NOT_GOLDENS = ("readme", "cmakelists", "license", "copying", "notes", "a.out")
_SOURCES = (*_SUFFIXES["program"], ".cu", ".cl", ".h", ".hh", ".hpp", ".cuh")
_SIGN_OF_A_SESSION = re.compile(r"\(gdb\)|[bB]reakpoint \d|\[Inferior \d|\$1 = ")


@dataclass(frozen=True)
class Scenario:
    folder: Path
    manifest: Manifest
    program: str
    script: str
    golden: Path
    files: dict[str, bytes]
    """All but the golden; they go into the testbed."""

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return os.fsencode(self.folder.name).decode(errors="replace")

    @property
    def unconfirmed(self) -> bool:
        return self.manifest.unconfirmed

    @property
    def commands(self) -> str:
        return self.files[self.script].decode()

    @property
    def sources(self) -> dict[str, bytes]:
        return {name: content for name, content in self.files.items() if _is_source(name)}

    @property
    def is_compiled(self) -> bool:
        """Whether the program comes ready-made, as a board's does."""
        return self.files[self.program].startswith(b"\x7fELF")

    @property
    def is_hip(self) -> bool:
        uses_hip = any(b"hip/hip_runtime" in content for content in self.sources.values())
        return not self.is_compiled and (uses_hip or self.program.endswith(".hip"))

    @property
    def levels(self) -> tuple[Level, ...]:
        if not self.is_hip:
            return ("host",)
        return ("rehearsal", "gpu") if self.manifest.rehearse else ("gpu",)


def load_scenario(folder: Path, *, recording: bool = False) -> Scenario:
    """With `recording`, the golden need not exist yet."""
    folder = folder.resolve()
    manifest = (
        read_toml(folder / MANIFEST, Manifest, "scenario") if (folder / MANIFEST).exists() else Manifest()
    )
    names = _file_names(folder)
    program = _choose(folder, names, "program", manifest.program)
    script = _choose(folder, names, "script", manifest.script)
    golden = _golden_to_record(folder, names, manifest) if recording else _golden(folder, names, manifest)
    if len({program, script, golden, MANIFEST}) < 4:
        raise BadInput(f"{folder / MANIFEST} gives one file two roles", hint="name three different files")
    files = {name: _read(folder / name) for name in names if name != golden}
    files[script] = _as_typed(read_text(folder / script, "script", SIZE_LIMIT).encode())
    scenario = Scenario(folder, manifest, program, script, folder / golden, files)
    if not (scenario.is_compiled or _is_source(program)):
        hint = f"name an ELF file, or one that ends in {' or '.join(_SUFFIXES['program'])}"
        raise BadInput(f"{folder / program} is not a program", hint=hint)
    if scenario.is_hip and manifest.remote:
        hint = f"GDB debugs a GPU only in a native process: take [remote] out of {MANIFEST}"
        raise BadInput(f"{folder / program} is a HIP program, and cannot be debugged remotely", hint=hint)
    return scenario


def scenario_runs(session: Session) -> Iterator[tuple[Scenario, Level]]:
    folders = [Path(name) for name in session.scenarios] or sorted(BUILT_IN.iterdir())
    for folder in folders:
        scenario = load_scenario(folder, recording=session.update_goldens)
        yield from ((scenario, level) for level in scenario.levels)


def _golden(folder: Path, names: list[str], manifest: Manifest) -> str:
    golden = _choose(folder, names, "golden", manifest.golden)
    comparison = compare(read_transcript(folder / golden, "golden"), "")
    if not comparison.golden_is_usable:
        hint = "put a GDB session in it, or record one with --update-goldens"
        raise BadInput(f"{folder / golden}: {comparison.summary}", hint=hint)
    return golden


def _golden_to_record(folder: Path, names: list[str], manifest: Manifest) -> str:
    if manifest.golden and manifest.golden not in names:
        if Path(manifest.golden).name != manifest.golden or os.path.lexists(folder / manifest.golden):
            raise BadInput(
                f'cannot record the golden "{manifest.golden}" in {folder}',
                hint=f"give it a plain file name in {MANIFEST}",
            )
        return manifest.golden
    if not manifest.golden and not _candidates(names, "golden"):
        return NEW_GOLDEN
    golden = _choose(folder, names, "golden", manifest.golden)
    previous = read_transcript(folder / golden, "golden")
    if not manifest.golden and previous.strip() and not _SIGN_OF_A_SESSION.search(previous):
        raise BadInput(
            f"{folder / golden} does not look like a GDB session, so it is not overwritten",
            hint=f'name the file to write in {MANIFEST}: golden = "{NEW_GOLDEN}"',
        )
    return golden


def _is_source(name: str) -> bool:
    return name.lower().endswith(_SOURCES)


def _read(path: Path) -> bytes:
    if not _is_source(path.name):
        return read_bytes(path, "scenario", SIZE_LIMIT)
    content = read_bytes(path, "source file", SIZE_LIMIT)
    if b"\0" in content:
        raise BadInput(f"the source file {path} is not UTF-8 text", hint="save it as UTF-8")
    return _as_typed(content)


def _as_typed(text: bytes) -> bytes:
    """Without what Windows editors and web pages add, which GDB or the compiler would show or refuse."""
    return text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace("\xa0".encode(), b" ")


def _file_names(folder: Path) -> list[str]:
    names: list[str] = []
    size = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.is_file():
                names.append(str(path.relative_to(folder)))
                size += path.stat().st_size
            if size > SIZE_LIMIT or len(names) > FILE_LIMIT:
                limits = f"{human_size(SIZE_LIMIT)} or {FILE_LIMIT} files"
                raise BadInput(
                    f"{folder} holds more than {limits}, the limit for a scenario",
                    hint="name a folder with just the program, the script and the transcript",
                )
    return sorted(names)


def _candidates(names: list[str], role: str) -> list[str]:
    suiting = (name for name in names if "/" not in name and name.lower().endswith(_SUFFIXES[role]))
    return [name for name in suiting if role != "golden" or not name.lower().startswith(_NOT_GOLDENS)]


def _choose(folder: Path, names: list[str], role: str, named: str | None) -> str:
    if named and os.path.normpath(named) in names:
        return os.path.normpath(named)
    if named:
        raise BadInput(
            f'{folder / MANIFEST} names the {role} "{named}", which is not there', hint=suggest(named, names)
        )
    match _candidates(names, role):
        case [only]:
            return only
        case []:
            record = "; --update-goldens records one" if role == "golden" else ""
            hint = f"add one that ends in {' or '.join(_SUFFIXES[role])}, or name it in {MANIFEST}{record}"
            raise BadInput(f"the scenario {folder} has no {role}", hint=hint)
        case several:
            hint = f'choose in {MANIFEST}: {role} = "{several[0]}"'
            raise BadInput(f"the scenario {folder} has more than one {role}: {', '.join(several)}", hint=hint)
