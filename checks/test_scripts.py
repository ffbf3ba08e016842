"""The GDB scripts in host/ and gpu/. Each is run once, and each of its checks judges its own part."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from support import build

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.scripts import Script, ScriptCheck, part_name
from gdbproof.checking.plugin.workdir import Hang, Replay, without_flood
from gdbproof.errors import GdbproofError
from gdbproof.support.outputs import Outputs
from gdbproof.transcript.scripts import split_at_markers


@dataclass(frozen=True)
class ScriptRun:
    start: str
    """The command line, and what GDB printed before the first step."""
    outputs: dict[int, str]
    replay: Replay
    ended_by: BaseException | None
    """A crash, a hang or a fault of the testbed. The checks that finished before it still count."""


RUNS: dict[tuple[Script, str], ScriptRun] = {}


def test_script(script_check: ScriptCheck, gdb: Gdb) -> None:
    script, workdir = script_check.script, gdb.workdir
    key = (script, gdb.installed_gdb.path)
    if key not in RUNS:
        RUNS[key] = run_script(script, gdb)
    run = RUNS[key]
    finished = script_check.is_finished(run.outputs)
    last = script_check if finished else script.check_at(max(run.outputs, default=0))
    workdir.transcript = run.start + script.session(run.outputs, range(last.numbers.stop))
    workdir.evidence = script.session(run.outputs, last.numbers)
    workdir.replay = script_check.replay(run.replay, run.outputs)
    if isinstance(run.ended_by, Hang) and run.outputs and not finished:
        waiting = next(each for each in last.steps if each.number == max(run.outputs))
        raise Hang(f"{run.ended_by.msg}\n{workdir.evidence}while running `{waiting.command}`")
    if run.ended_by and not finished:
        raise run.ended_by
    if problem := script_check.problem(run.outputs):
        pytest.fail(problem)


def run_script(script: Script, gdb: Gdb) -> ScriptRun:
    workdir, session = gdb.workdir, gdb.workdir.session
    workdir.need(*script.needs)
    for seconds in script.timeout:
        workdir.limit_time(float(seconds))
    parts = {part_name(number): text.encode() for number, text in enumerate(script.parts())}
    workdir.put(parts)
    ended_by = None
    try:
        program, *_ = [build(workdir, *command) for command in script.compiler_commands]
        gdb.run("set breakpoint pending on", *(f"source {name}" for name in parts), program=program)
    except (pytest.fail.Exception, GdbproofError) as error:
        ended_by = error
    _, start = next(split_at_markers(workdir.transcript))
    outputs = {number: text for number, text in split_at_markers(workdir.last_output) if number >= 0}
    if ended_by and outputs:
        outputs[max(outputs)] = without_flood(outputs[max(outputs)])
    if script.level == "gpu" and session.gpu.has_device_nodes:
        folder = "-".join([gdb.installed_gdb.label or "gdb", gdb.version, session.gpu.architectures[0]])
        folder += "" if session.gpu.kind == "hardware" else f"-{session.gpu.kind}"
        recorded = start + script.session(outputs)
        Outputs(Path(session.out), force=True).write(f"recorded/{folder}/{script.path.stem}.txt", recorded)
    return ScriptRun(start, outputs, workdir.replay, ended_by)
