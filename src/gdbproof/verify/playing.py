"""Playing a scenario at one level, and holding its transcript against the golden."""

import pytest

from gdbproof import transcript
from gdbproof.errors import BadInput
from gdbproof.files import write_atomically
from gdbproof.results import Level
from gdbproof.verify import rehearsal
from gdbproof.verify.gdb import Gdb
from gdbproof.verify.scenario import BUILT_IN, MANIFEST, Scenario
from gdbproof.verify.workbench import CompileError, Workbench

EXECUTABLE = "a.out"


def play(scenario: Scenario, level: Level, gdb: Gdb) -> str:
    """The session that the scenario's script gives."""
    program = _compile(scenario, level, gdb.workbench)
    script = scenario.files[scenario.script].decode()
    manifest = scenario.manifest
    return gdb.run_script(f"./{scenario.script}", script, [program, *manifest.arguments], manifest.env)


def hold_against_golden(scenario: Scenario, level: Level, session: str, workbench: Workbench) -> None:
    previous = transcript.read_transcript(scenario.golden) if scenario.golden.exists() else ""
    comparison = transcript.compare(previous, session) if previous else None
    if comparison and comparison.matches:
        return
    problem = (
        f"{comparison.summary}\n{comparison.diff}" if comparison else f"there is no {scenario.golden.name}"
    )
    if not workbench.session.update_goldens:
        pytest.fail(problem)
    if level == "rehearsal" or (level == "gpu" and workbench.session.launcher):
        if level == "rehearsal" and workbench.session.gpus and not workbench.session.launcher:
            pytest.skip("the golden is being recorded on the GPU; run again to rehearse against it")
        pytest.fail(f"golden not updated, as only hardware may write a HIP program's: {problem}")
    golden = transcript.golden_from(session, previous)
    write_atomically(scenario.golden, golden)
    workbench.remark = f"golden updated: {scenario.golden}\n{comparison.diff if comparison else golden}"


def _compile(scenario: Scenario, level: Level, workbench: Workbench) -> str:
    files = dict(scenario.files)
    # A name that starts with a dash must not be read as an option, and GDB prints the name as it is given.
    source = f"./{scenario.program}" if scenario.program.startswith(("-", "@")) else scenario.program
    if level == "rehearsal":
        source = "rehearsal-copy.cpp"
        files |= {source: rehearsal.for_the_cpu(scenario.program, files[scenario.program])}
        files |= rehearsal.stand_in_files()
        compiler = ["g++", "-isystem", rehearsal.INCLUDE_FOLDER]
    elif level == "gpu":
        compiler = ["hipcc", *dict.fromkeys(f"--offload-arch={gpu.arch}" for gpu in workbench.session.gpus)]
    else:
        compiler = ["gcc" if source.endswith(".c") else "g++"]
    try:
        return workbench.compile(
            [*compiler, "-g", "-O0", source, *scenario.manifest.flags], files, EXECUTABLE
        )
    except CompileError as error:
        if scenario.folder.is_relative_to(BUILT_IN):
            raise
        hint = "correct the program"
        if level == "rehearsal":
            hint += f"; if it uses more of HIP than the CPU stand-in has, put rehearse = false in {MANIFEST}"
        raise BadInput(
            f"the program of {scenario.name} does not compile: {error.message}", hint=hint
        ) from error
