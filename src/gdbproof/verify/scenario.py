"""A scenario: a folder with a program, a GDB script and the transcript that they must give."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct, field

from gdbproof.errors import BadInput, suggest
from gdbproof.files import DATA, MIB, human_size, read_bytes, read_text
from gdbproof.results import Level
from gdbproof.tomlfile import read_toml
from gdbproof.transcript import read_transcript
from gdbproof.verify.session import Session

BUILT_IN = DATA / "checks" / "scenarios"
MANIFEST = "scenario.toml"
SIZE_LIMIT = 64 * MIB
FILE_LIMIT = 1000
NEW_GOLDEN = "transcript.txt"
_SUFFIXES = {
    "program": (".hip", ".c", ".cc", ".cpp", ".cxx"),
    "script": (".gdb",),
    "golden": (".txt", ".golden", ".log", ".out", ".expected"),
}
_NOT_GOLDENS = ("readme", "cmakelists", "license", "copying", "notes", "a.out")


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    program: str | None = None
    script: str | None = None
    golden: str | None = None
    flags: tuple[str, ...] = ()
    """For the compiler, after -g -O0."""
    arguments: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    rehearse: bool = True
    unconfirmed: bool = False
    """The golden of a HIP program has not come from hardware."""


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
    def is_hip(self) -> bool:
        return self.program.endswith(".hip") or b"hip/hip_runtime.h" in self.files[self.program]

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
    if recording and (manifest.golden or not _candidates(names, "golden")):
        golden = manifest.golden or NEW_GOLDEN
    else:
        golden = _choose(folder, names, "golden", manifest.golden)
        read_transcript(folder / golden)
    if not (folder / golden).resolve().is_relative_to(folder) and golden not in names:
        raise BadInput(f"the golden {golden} lies outside {folder}", hint=f"correct it in {MANIFEST}")
    files = {name: read_bytes(folder / name, "scenario", SIZE_LIMIT) for name in names if name != golden}
    # GDB reads neither a byte order mark nor the no-break spaces of a script that was copied from a web page.
    commands = read_text(folder / script, "script", SIZE_LIMIT).replace("\r\n", "\n").replace("\xa0", " ")
    files[script] = commands.encode()
    files[program] = (
        files[program].removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\xc2\xa0", b" ")
    )
    return Scenario(folder, manifest, program, script, folder / golden, files)


def scenario_runs(session: Session) -> Iterator[tuple[Scenario, Level]]:
    folders = [Path(name) for name in session.scenarios] or sorted(BUILT_IN.iterdir())
    for folder in folders:
        scenario = load_scenario(folder, recording=session.update_goldens)
        yield from ((scenario, level) for level in scenario.levels)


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
                raise BadInput(
                    f"{folder} holds more than {human_size(SIZE_LIMIT)} or {FILE_LIMIT} files, the limit for a scenario",
                    hint="name a folder with just the program, the script and the transcript",
                )
    return sorted(names)


def _candidates(names: list[str], role: str) -> list[str]:
    suiting = (name for name in names if "/" not in name and name.lower().endswith(_SUFFIXES[role]))
    return [name for name in suiting if role != "golden" or not name.lower().startswith(_NOT_GOLDENS)]


def _choose(folder: Path, names: list[str], role: str, named: str | None) -> str:
    if named in names:
        return str(named)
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
