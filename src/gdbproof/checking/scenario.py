"""A scenario: a folder with a program, a GDB script and the transcript that they must give."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from gdbproof.checking.scenario_files import (
    PROGRAM_SUFFIXES,
    check_name,
    files_outside,
    includes,
    is_source,
    list_files,
    read_code,
    read_file,
    relative_flags,
)
from gdbproof.checking.session import Session
from gdbproof.errors import BadInput, suggest
from gdbproof.results import Level
from gdbproof.support.files import DATA
from gdbproof.support.tomlfile import read_toml
from gdbproof.transcript.compare import compare, is_session
from gdbproof.transcript.pasted import GOLDEN_NOTE, read_transcript
from gdbproof.transcript.scripts import script_of

MANIFEST = "scenario.toml"
PORT = "{port}"

Text = Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]
Command = Annotated[tuple[Text, ...], Meta(min_length=1)]
VariableName = Annotated[str, Meta(pattern=r"\A[A-Za-z_][A-Za-z0-9_]*\Z")]
FileName = Annotated[str, Meta(pattern=r"\A[^./\x00][^/\x00]*\Z", max_length=100)]


class Remote(Struct, frozen=True, forbid_unknown_fields=True):
    target: Text = ""
    """What `target remote` is given. With none, the program runs under the GDB's own gdbserver."""
    server: tuple[Text, ...] = ()
    """The command that starts the target, unless that is there all the time."""
    ready: Text = ""
    """What the server prints when GDB may connect."""
    interrupt_on: Text = ""
    """What it prints when it is time for Ctrl-C."""
    ends_with: Text = ""
    """What it must have printed in the end."""

    def __post_init__(self) -> None:
        if (self.server or self.ready) and not self.target:
            raise ValueError("`server` and `ready` go with a `target`")
        if self.target and not self.server and (self.ready or self.interrupt_on or self.ends_with):
            raise ValueError("`ready`, `interrupt_on` and `ends_with` watch a `server`, and there is none")
        if PORT in self.target and PORT not in self.ready:
            raise ValueError(f"the {PORT} in `target` needs one in `ready`")


class ScenarioManifest(Struct, frozen=True, forbid_unknown_fields=True):
    program: Text | None = None
    script: Text | None = None
    golden: Text | None = None
    flags: tuple[Text, ...] = ()
    """For the compiler, after -g -O0."""
    build: dict[FileName, Command] = field(default_factory=dict)
    """Further files to compile, such as a library, each with its command."""
    arguments: tuple[Text, ...] = ()
    env: dict[VariableName, Text] = field(default_factory=dict)
    needs: tuple[Text, ...] = ()
    """Programs and absolute paths; a testbed that lacks one skips the scenario."""
    remote: Remote | None = None
    rehearse: bool = True
    """Ignored. Manifests of gdbproof 0.1 may have it."""
    unconfirmed: bool = False
    """The golden of a HIP program has not come from hardware."""


BUILT_IN = DATA / "checks" / "scenarios"
NEW_GOLDEN = "transcript.txt"
FROM_SIMULATOR = f"{GOLDEN_NOTE}recorded on a simulated"
FROM_HARDWARE = f"{GOLDEN_NOTE}recorded on a real"
_SUFFIXES = {
    "program": PROGRAM_SUFFIXES,
    "script": (".gdb",),
    "golden": (".txt", ".golden", ".log", ".out", ".expected"),
}
_NOT_GOLDENS = ("readme", "cmakelists", "license", "copying", "notes", "a.out")
_DEFINES_MAIN = re.compile(rb"^(?:\w++[ \t]++)?main[ \t]*+\(", re.MULTILINE)


@dataclass(frozen=True)
class Scenario:
    folder: Path
    manifest: ScenarioManifest
    program: str
    arguments: tuple[str, ...]
    """For the compiler: the program, further sources and flags."""
    script: str | None
    """None if the commands come from the golden."""
    commands: str
    golden: Path
    expected: str
    """The golden's text, or nothing if it is yet to be recorded."""
    files: dict[str, bytes]
    """All but the script and the golden. Those from outside the folder start with `..`."""

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def golden_origin(self) -> Literal["hardware", "simulator"] | None:
        """Where a HIP program's golden was recorded. With no word to the contrary, that is hardware."""
        if FROM_SIMULATOR in self.expected:
            return "simulator"
        written_by_hand = self.manifest.unconfirmed and FROM_HARDWARE not in self.expected
        return None if written_by_hand or not self.expected.strip() else "hardware"

    @property
    def unconfirmed(self) -> bool:
        return self.golden_origin != "hardware"

    @property
    def sources(self) -> dict[str, bytes]:
        return {name: content for name, content in self.files.items() if is_source(name)}

    @property
    def uploads(self) -> dict[str, bytes | Path]:
        """The files as they go into the testbed. One that can be run goes as it is, with its mode."""
        runnable = (
            name for name in self.files if not is_source(name) and os.access(self.folder / name, os.X_OK)
        )
        return {**self.files, **{name: self.folder / name for name in runnable}}

    @property
    def is_compiled(self) -> bool:
        """Whether the program comes ready-made, as a board's does."""
        return self.files[self.program].startswith(b"\x7fELF")

    @property
    def is_hip(self) -> bool:
        uses_hip = any(b"hip/hip_runtime" in content for content in self.sources.values())
        return not self.is_compiled and (uses_hip or any(word.endswith(".hip") for word in self.arguments))

    @property
    def level(self) -> Level:
        return "gpu" if self.is_hip else "host"


def load_scenario(folder: Path, *, recording: bool = False) -> Scenario:
    """With `recording`, the golden need not exist yet."""
    folder = folder.resolve()
    check_name(folder)
    manifest = (
        read_toml(folder / MANIFEST, ScenarioManifest, "scenario")
        if (folder / MANIFEST).exists()
        else ScenarioManifest()
    )
    names = list_files(folder)
    flags = relative_flags(folder, manifest.flags)
    program, *others = _program_sources(folder, names, manifest)
    has_script = manifest.script or _candidates(names, "script")
    script = _choose(folder, names, "script", manifest.script) if has_script else None
    golden = _golden_to_record(folder, names, manifest) if recording else _golden(folder, names, manifest)
    if len({program, script, golden, MANIFEST}) < 4:
        raise BadInput(f"{folder / MANIFEST} gives one file two roles", hint="name three different files")
    expected = read_transcript(folder / golden, "golden") if golden in names else ""
    commands = (
        read_code(folder / script, "script").decode(errors="backslashreplace")
        if script
        else _pasted_commands(folder, expected)
    )
    files = {name: read_file(folder / name) for name in names if name not in (script, golden)}
    files |= files_outside(
        folder, files, [*flags, *(word for each in manifest.build.values() for word in each)]
    )
    scenario = Scenario(
        folder,
        manifest,
        program,
        (program, *others, *flags),
        script,
        commands,
        folder / golden,
        expected,
        files,
    )
    if not (scenario.is_compiled or is_source(program)):
        hint = f"name an ELF file, or one that ends in {' or '.join(PROGRAM_SUFFIXES)}"
        raise BadInput(f"{folder / program} is not a program", hint=hint)
    if scenario.is_hip and manifest.remote:
        hint = f"GDB debugs a GPU only in a native process: take [remote] out of {MANIFEST}"
        raise BadInput(f"{folder / program} is a HIP program, and cannot be debugged remotely", hint=hint)
    return scenario


def scenarios_of(session: Session) -> list[Scenario]:
    folders = [Path(name) for name in session.scenarios] or sorted(BUILT_IN.iterdir())
    return [load_scenario(folder, recording=session.update_goldens) for folder in folders]


def _program_sources(folder: Path, names: list[str], manifest: ScenarioManifest) -> list[str]:
    """The program's main file, then the other sources that the manifest leaves to gdbproof."""
    if not manifest.program:
        sources = {name: read_file(folder / name) for name in _candidates(names, "program")}
        mains = [name for name, content in sources.items() if _DEFINES_MAIN.search(content)]
        if len(mains) == 1:
            used = [*manifest.flags, *(word for command in manifest.build.values() for word in command)]
            used += [name for content in sources.values() for name in includes(content)]
            return [*mains, *sorted(sources.keys() - {*mains, *map(os.path.normpath, used)})]
    return [_choose(folder, names, "program", manifest.program)]


def _pasted_commands(folder: Path, golden: str) -> str:
    if commands := script_of(golden):
        return commands
    hint = f"add one that ends in .gdb, name it in {MANIFEST}, or paste a session with its (gdb) lines"
    raise BadInput(f"the scenario {folder} has no script", hint=hint)


def _golden(folder: Path, names: list[str], manifest: ScenarioManifest) -> str:
    golden = _choose(folder, names, "golden", manifest.golden)
    comparison = compare(read_transcript(folder / golden, "golden"), "")
    if not comparison.golden_is_usable:
        hint = "put a good GDB session in it, or record one with --update-goldens"
        raise BadInput(f"{folder / golden}: {comparison.summary}", hint=hint)
    return golden


def _golden_to_record(folder: Path, names: list[str], manifest: ScenarioManifest) -> str:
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
    if not manifest.golden and previous.strip() and not is_session(previous):
        raise BadInput(
            f"{folder / golden} is not a GDB session from start to end, so it is not overwritten",
            hint=f'move it away, or name the file to write in {MANIFEST}: golden = "{NEW_GOLDEN}"',
        )
    return golden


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
