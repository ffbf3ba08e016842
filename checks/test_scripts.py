"""The GDB scripts in host/ and gpu/. Each is run once, and each of its checks judges its own part."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from support import build

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.scripts import Script, ScriptCheck
from gdbproof.errors import GdbproofError
from gdbproof.support.files import write_atomically


@dataclass(frozen=True)
class Run:
    transcript: str
    ended_by: BaseException | None
    """A crash, a hang or a fault of the testbed. The checks that finished before it still count."""


RUNS: dict[tuple[Script, str], Run] = {}


def test_script(script_check: ScriptCheck, gdb: Gdb) -> None:
    key = (script_check.script, gdb.installed_gdb.path)
    if key not in RUNS:
        RUNS[key] = run_script(script_check.script, gdb)
    run = RUNS[key]
    finished = script_check.session_until_end(run.transcript)
    gdb.workdir.transcript = finished or run.transcript
    if run.ended_by and not finished:
        raise run.ended_by
    if problem := script_check.problem(run.transcript):
        pytest.fail(problem)


def run_script(script: Script, gdb: Gdb) -> Run:
    workdir, session = gdb.workdir, gdb.workdir.session
    workdir.need(*script.needs)
    parts = {f"{number}.gdb": text.encode() for number, text in enumerate(script.parts())}
    workdir.put(parts)
    ended_by = None
    try:
        program, *_ = [build(workdir, *command) for command in script.compiler_commands]
        gdb.run("set breakpoint pending on", *(f"source {name}" for name in parts), program=program)
    except (pytest.fail.Exception, GdbproofError) as error:
        ended_by = error
    if script.level == "gpu" and session.gpu.kind == "hardware":
        folder = "-".join([gdb.installed_gdb.label or "gdb", gdb.version, session.gpu.architectures[0]])
        write_atomically(Path(session.out, "recorded", folder, f"{script.path.stem}.txt"), workdir.transcript)
    return Run(workdir.transcript, ended_by)
