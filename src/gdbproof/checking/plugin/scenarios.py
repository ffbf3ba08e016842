"""Playing a scenario at one level, and holding its transcript against the golden."""

import re
from dataclasses import replace

import pytest

from gdbproof import transcript
from gdbproof.checking.manifest import MANIFEST
from gdbproof.checking.plugin import rehearsal
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.remote import play_remotely
from gdbproof.checking.plugin.workdir import CompileError, Workdir
from gdbproof.checking.scenario import BUILT_IN, Scenario
from gdbproof.errors import BadInput
from gdbproof.results import Level
from gdbproof.support.files import write_atomically

EXECUTABLE = "a.out"
_NO_PYTHON = re.compile(r"Python scripting is not supported|Python not initialized")
# With amd-dbgapi 0.70, GDB says this of every program on a machine with no GPU. It counts at the gpu level.
_NO_GPU = re.compile(
    r"^.*amd-dbgapi: unable to enable GPU debugging due to a restriction error\n", re.MULTILINE
)
_SCRIPT_ERROR = re.compile(r"Error in sourced command file:\n(.*)")


def play(scenario: Scenario, level: Level, gdb: Gdb) -> str:
    """The session that the scenario's script gives."""
    manifest = scenario.manifest
    gdb.workdir.need(*manifest.needs)
    program = _prepare(scenario, level, gdb.workdir)
    if manifest.remote:
        return play_remotely(scenario, manifest.remote, gdb, program)
    if level == "rehearsal":
        gdb = replace(gdb, settings=[rehearsal.STEP_OVER_THE_STAND_IN])
    command = [program, *manifest.arguments]
    session = gdb.run_script(f"./{scenario.script}", scenario.commands, command, manifest.env)
    return session if level == "gpu" else _NO_GPU.sub("", session)


def hold_against_golden(scenario: Scenario, level: Level, session: str, workdir: Workdir) -> None:
    previous = transcript.read_transcript(scenario.golden) if scenario.golden.exists() else ""
    comparison = transcript.compare(previous, session)
    if comparison.matches:
        return
    if _NO_PYTHON.search(session):
        pytest.fail(f"this GDB has no working Python\n{comparison.diff}")
    if not workdir.session.update_goldens:
        pytest.fail(f"{comparison.summary}\n{comparison.diff}")
    if level == "rehearsal" and workdir.session.gpu.devices and not workdir.session.gpu.wrapper:
        pytest.skip("the golden is being recorded on the GPU; run again to rehearse against it")
    golden = transcript.golden_from(session, previous)
    change = comparison.diff or "".join(f"+{line}\n" for line in golden.splitlines())
    if objection := _objection(level, golden, workdir):
        pytest.fail(f"golden not updated: {objection}\n{change}")
    try:
        write_atomically(scenario.golden.resolve(), golden)
    except OSError as error:
        hint = "copy the scenario to a folder of your own, and name it with --scenario"
        raise BadInput(f"cannot write {scenario.golden}: {error.strerror}", hint=hint) from error
    workdir.remark = f"golden updated: {scenario.golden}\n{change}"


def _objection(level: Level, golden: str, workdir: Workdir) -> str | None:
    """Why this session must not become a golden."""
    if level == "rehearsal":
        return "a HIP program's must come from hardware, and this is a rehearsal"
    if level == "gpu" and workdir.session.gpu.wrapper:
        return "a HIP program's must come from hardware, and this is an emulator"
    if error := _SCRIPT_ERROR.search(golden):
        return f"the script broke off: {error[1]}"
    comparison = transcript.compare(golden, golden)
    return None if comparison.golden_is_usable else comparison.summary


def _prepare(scenario: Scenario, level: Level, workdir: Workdir) -> str:
    """Put the scenario's files and programs in the testbed. Returns the program's path there."""
    try:
        for output, command in scenario.manifest.build.items():
            workdir.compile(command, scenario.files, output)
        if scenario.is_compiled:
            workdir.put(scenario.files)
            workdir.machine.put(workdir.folder, {EXECUTABLE: scenario.folder / scenario.program})
            return f"./{EXECUTABLE}"
        return _compile(scenario, level, workdir)
    except CompileError as error:
        if scenario.folder.is_relative_to(BUILT_IN):
            raise
        hint = "correct the program"
        if level == "rehearsal":
            hint += f"; if it uses more of HIP than the CPU stand-in has, put rehearse = false in {MANIFEST}"
        raise BadInput(
            f"the program of {scenario.name} does not compile: {error.message}", hint=hint
        ) from error


def _compile(scenario: Scenario, level: Level, workdir: Workdir) -> str:
    files, words = scenario.files, [scenario.program, *scenario.manifest.flags]
    if level == "rehearsal":
        files = files | rehearsal.files_for(scenario.sources)
        compiler, words = ["g++"], rehearsal.compiler_arguments(words, scenario.sources)
    elif level == "gpu":
        compiler = [
            "hipcc",
            *dict.fromkeys(f"--offload-arch={gpu.arch}" for gpu in workdir.session.gpu.devices),
        ]
    else:
        compiler = ["gcc" if scenario.program.endswith(".c") else "g++"]
    # A name that starts with a dash must not be read as an option. Others stay, as GDB prints them as given.
    words = [f"./{word}" if word in files and word.startswith(("-", "@")) else word for word in words]
    return workdir.compile([*compiler, "-g", "-O0", *words], files, EXECUTABLE)
