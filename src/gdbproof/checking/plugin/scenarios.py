"""Running a scenario at one and comparing its session with the golden."""

import re
from dataclasses import replace

import pytest

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.remote import run_remotely
from gdbproof.checking.plugin.workdir import CompileError, Workdir
from gdbproof.checking.scenario import BUILT_IN, FROM_HARDWARE, FROM_SIMULATOR, Scenario
from gdbproof.errors import BadInput
from gdbproof.gpu.provider import GpuSetup
from gdbproof.support.files import write_atomically
from gdbproof.support.machine import as_text
from gdbproof.transcript import compare
from gdbproof.transcript.matching import SCRIPT_ERROR, compare_recording, golden_from_recording
from gdbproof.transcript.scripts import Recording

EXECUTABLE = "a.out"
_NO_PYTHON = re.compile(r"Python scripting is not supported|Python not initialized")
# With amd-dbgapi 0.70, GDB says this of every program on a machine with no GPU. It counts at the gpu level.
_NO_GPU = re.compile(
    r"^.*amd-dbgapi: unable to enable GPU debugging due to a restriction error\n", re.MULTILINE
)
_ACCEPTS_PENDING = re.compile(
    r"Make breakpoint pending on future shared library load\? \(y or \[n\]\)\s+[yY]"
)


def run_scenario(scenario: Scenario, gdb: Gdb) -> Recording:
    manifest = scenario.manifest
    gdb.workdir.need(*manifest.needs)
    program = _prepare(scenario, gdb.workdir)
    if manifest.remote:
        return run_remotely(scenario, manifest.remote, gdb, program)
    settings = []
    if not scenario.script and _ACCEPTS_PENDING.search(scenario.expected):
        settings.append("set breakpoint pending on")
    gdb = replace(gdb, settings=settings)
    session = gdb.record(scenario.commands, scenario.script, [program, *manifest.arguments], manifest.env)
    return session if scenario.is_hip else replace(session, text=_NO_GPU.sub("", session.text))


def compare_with_golden(scenario: Scenario, session: Recording, workdir: Workdir) -> None:
    """Fail the check if the two differ, or with --update-goldens write the golden again."""
    gpu, updating = workdir.session.gpu, workdir.session.update_goldens
    comparison = compare_recording(scenario.expected, session)
    confirms = (
        updating and scenario.is_hip and gpu.kind == "hardware" and scenario.golden_origin == "simulator"
    )
    if comparison.matches and not (confirms and scenario.script):
        return
    if _NO_PYTHON.search(session.text):
        pytest.fail(f"this GDB has no working Python\n{comparison.diff}")
    if not updating:
        pytest.fail(f"{comparison.summary}\n{comparison.diff}")
    golden = golden_from_recording(session, scenario.expected)
    change = comparison.diff or "".join(f"+{line}\n" for line in golden.splitlines())
    if objection := _cannot_record(scenario, gpu) or _proves_nothing(golden):
        pytest.fail(f"golden not updated: {objection}\n{change}")
    try:
        write_atomically(scenario.golden.resolve(), _origin_note(scenario, gpu) + golden)
    except OSError as error:
        hint = "copy the scenario to a folder of your own, and name it with --scenario"
        raise BadInput(
            f"cannot write {as_text(str(scenario.golden))}: {error.strerror}", hint=hint
        ) from error
    simulated = " from the simulator" if scenario.is_hip and gpu.kind == "simulator" else ""
    workdir.remark = f"golden updated{simulated}: {as_text(str(scenario.golden))}\n{change}"


def _cannot_record(scenario: Scenario, gpu: GpuSetup) -> str | None:
    """Why a session at this level must not become the golden."""
    if not scenario.script:
        return "it is the scenario's script too; put its commands in a .gdb file first"
    if not scenario.is_hip or gpu.kind == "hardware":
        return None
    if gpu.kind != "simulator":
        return "a HIP program's must come from hardware or the simulator, and this is an emulator of your own"
    if scenario.golden_origin == "hardware":
        return "it came from hardware, and this GPU is simulated; delete it to record a new one"
    return None


def _proves_nothing(golden: str) -> str | None:
    if error := re.search(rf"{SCRIPT_ERROR}\n(.*)", golden):
        return f"the script stopped at an error: {error[1]}"
    comparison = compare(golden, golden)
    return None if comparison.golden_is_usable else comparison.summary


def _origin_note(scenario: Scenario, gpu: GpuSetup) -> str:
    """The golden's first line. One from hardware needs none, unless the manifest calls it unconfirmed."""
    if scenario.is_hip and gpu.kind == "simulator":
        return f"{FROM_SIMULATOR} {gpu.devices[0].arch}\n"
    if scenario.is_hip and scenario.manifest.unconfirmed:
        return f"{FROM_HARDWARE} {gpu.devices[0].arch}\n"
    return ""


def _prepare(scenario: Scenario, workdir: Workdir) -> str:
    """Put the scenario's files and programs in the testbed. Returns the program's path there."""
    workdir.make_room_for(scenario.files)
    files = {name: file for name, file in scenario.uploads.items() if name not in scenario.manifest.build}
    try:
        for output, command in scenario.manifest.build.items():
            workdir.compile(command, files, output)
        if scenario.is_compiled:
            workdir.put({**files, EXECUTABLE: scenario.folder / scenario.program})
            return f"./{EXECUTABLE}"
        return workdir.compile(_compiler_command(scenario, workdir.session.gpu), files, EXECUTABLE)
    except CompileError as error:
        if scenario.folder.is_relative_to(BUILT_IN):
            raise
        raise BadInput(
            f"the program of {scenario.name} does not compile: {error.message}", hint="correct the program"
        ) from error


def _compiler_command(scenario: Scenario, gpu: GpuSetup) -> list[str]:
    # A name that starts with a dash must not be read as an option. Others stay, as GDB prints them as given.
    words = [
        f"./{word}" if word in scenario.files and word[0] in "-@" else word for word in scenario.arguments
    ]
    if scenario.is_hip:
        return ["hipcc", *(f"--offload-arch={arch}" for arch in gpu.architectures), "-g", "-O0", *words]
    own = [word for word in scenario.arguments if word not in scenario.manifest.flags]
    if not any(word.endswith(".c") for word in own):
        return ["g++", "-g", "-O0", *words]
    # Unlike g++, gcc compiles each source in its own language.
    has_cxx = any(word.endswith((".cc", ".cpp", ".cxx")) for word in words)
    return ["gcc", "-g", "-O0", *words, *(["-lstdc++", "-lm"] if has_cxx else [])]
