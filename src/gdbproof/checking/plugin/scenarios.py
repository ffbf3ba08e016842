"""Running a scenario, natively or on a remote target, and comparing its session with the golden."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from msgspec import structs

from gdbproof.causes.explain import explain_text
from gdbproof.checking.plugin.blame import KERNEL_FAULTS, PROGRAM_KILLED
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.workdir import BackgroundCommand, CompileError, OutputRule, Workdir
from gdbproof.checking.scenario import BUILT_IN, FROM_HARDWARE, FROM_SIMULATOR, PORT, Remote, Scenario
from gdbproof.errors import BadInput
from gdbproof.gpu.provider import GpuSetup
from gdbproof.support.files import write_atomically
from gdbproof.transcript.compare import (
    SCRIPT_ERROR,
    MatchResult,
    compare,
    compare_recording,
    golden_from_recording,
)
from gdbproof.transcript.scripts import Recording
from gdbproof.transcript.shapes import PROMPT

EXECUTABLE = "a.out"
_NO_PYTHON = re.compile(r"Python scripting is not supported|Python not initialized")
# With amd-dbgapi 0.70, GDB says this of every program on a machine with no GPU. It counts at the gpu level.
_NO_GPU = re.compile(
    r"^.*amd-dbgapi: unable to enable GPU debugging due to a restriction error\n", re.MULTILINE
)
_FAULT_SIGNAL = re.compile(r"received signal SIG(?:SEGV|BUS|ILL|FPE|ABRT)")
_INCIDENTAL = re.compile(
    r"<address>|<id>|\S*\{\{\*+\}\}\S*|^Program |with lanes? [^a-z]*"
    r"|AMDGPU (?:Wave|Lane) \S+ \S+|0x[0-9a-f]{9,}"
)
_MOST_WORDS = 30
_ACCEPTS_PENDING = re.compile(
    r"Make breakpoint pending on future shared library load\? \(y or \[n\]\)\s+[yY]"
)


def run_scenario(scenario: Scenario, gdb: Gdb) -> Recording:
    manifest = scenario.manifest
    gdb.workdir.need(*manifest.needs)
    gdb.workdir.provoked = _provoked(scenario.expected)
    program = _prepare(scenario, gdb.workdir)
    if manifest.remote:
        return run_remotely(scenario, manifest.remote, gdb, program)
    settings = []
    if not scenario.script and _ACCEPTS_PENDING.search(scenario.expected):
        settings.append("set breakpoint pending on")
    gdb = replace(gdb, settings=settings)
    session = gdb.record(scenario.commands, scenario.script, [program, *manifest.arguments], manifest.env)
    return session if scenario.is_hip else replace(session, text=_NO_GPU.sub("", session.text))


def _provoked(golden: str) -> set[str]:
    """What the golden shows too is no cause of a difference from it."""
    causes = {each.cause for each in explain_text(golden)}
    if _FAULT_SIGNAL.search(golden):
        causes |= KERNEL_FAULTS
    return causes | ({PROGRAM_KILLED} if PROGRAM_KILLED in golden else set())


def compare_with_golden(scenario: Scenario, session: Recording, workdir: Workdir) -> None:
    """Fail the check if the two differ, or with --update-goldens write the golden again."""
    gpu, updating = workdir.session.gpu, workdir.session.update_goldens
    comparison = compare_recording(scenario.expected, session)
    confirms = (
        updating and scenario.is_hip and gpu.kind == "hardware" and scenario.golden_origin == "simulator"
    )
    if comparison.matches and not (confirms and scenario.script):
        return
    workdir.replay.rules = list(_rules(comparison, scenario.expected, workdir.last_output))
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
        raise BadInput(f"cannot write {scenario.golden}: {error.strerror}", hint=hint) from error
    simulated = " from the simulator" if scenario.is_hip and gpu.kind == "simulator" else ""
    workdir.remark = f"golden updated{simulated}: {scenario.golden}\n{change}"


def _rules(comparison: MatchResult, golden: str, output: str) -> Iterator[OutputRule]:
    """The first difference, as far as a search of GDB's raw output can tell it."""
    for line in comparison.lost[:1]:
        if not line.startswith(PROMPT) and not re.search(pattern := _loosely(line), output, re.MULTILINE):
            yield OutputRule(pattern, True, f"GDB did not print: {line}")
    for line in comparison.added[:1]:
        pattern = _loosely(line)
        if re.search(pattern, output, re.MULTILINE) and not re.search(pattern, golden, re.MULTILINE):
            yield OutputRule(pattern, False, f"GDB printed: {line}")


def _loosely(line: str) -> str:
    """A normalised line's words and numbers in their order, without what differs between sound sessions."""
    words = re.findall(r"-?\w+", _INCIDENTAL.sub(" ", line[:300]))[:_MOST_WORDS]
    starts = (r"(?<![\w-])" if word[0] in "-0123456789" else r"\b" for word in words)
    pattern = "".join(rf"(?>.*?{start}{word}\b)" for start, word in zip(starts, words, strict=True))
    return f"^{pattern}" if words else re.escape(line)


def _cannot_record(scenario: Scenario, gpu: GpuSetup) -> str | None:
    """Why this run's session must not become the golden."""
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
    if PROGRAM_KILLED in golden:
        return f"the program was {PROGRAM_KILLED}"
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


_TARGET_STACK = "The current target stack is:"
_RECORD_PID = ("sh", "-c", 'echo $$ >gdb.pid && exec "$@"', "sh")
_BEHIND_PIPES = ("sh", "-c", 'mkfifo requests replies && echo ready && exec "$@" <requests >replies', "sh")


def run_remotely(scenario: Scenario, remote: Remote, gdb: Gdb, program: str) -> Recording:
    """The session from the script's first command on. What comes before it differs from target to target."""
    if not remote.target:
        remote = _own_gdbserver(remote, gdb, [program, *scenario.manifest.arguments])
        # As on a board, it is the script that loads symbols: GDB is told only what kind of program it is.
        gdb = replace(gdb, settings=[f"exec-file {program}", "set sysroot", "set auto-solib-add off"])
    if not remote.server:
        return _debug(scenario, gdb, remote.target)
    with (
        ThreadPoolExecutor() as pool,
        gdb.workdir.background(remote.server, scenario.manifest.env) as server,
    ):
        ready = server.wait_for(re.escape(remote.ready).replace(re.escape(PORT), r"(\d+)(?=\D)"))
        if not ready:
            pytest.fail(f"the server did not get ready: {server.ending}")
        if remote.interrupt_on:
            gdb = replace(gdb, launcher=_RECORD_PID)
            pool.submit(_interrupt, gdb, server, remote.interrupt_on)
        session = _debug(scenario, gdb, remote.target.replace(PORT, ready[1] if ready.lastindex else PORT))
        # After an error in the script the program is still stopped, and the session shows why.
        finished = SCRIPT_ERROR not in session.text
        if finished and not server.wait_for(re.escape(remote.ends_with)):
            pytest.fail(f'the server did not print "{remote.ends_with}": {server.ending}')
    return session


def _own_gdbserver(remote: Remote, gdb: Gdb, program: list[str]) -> Remote:
    gdbserver = gdb.installed_gdb.gdbserver
    if not gdbserver:
        pytest.skip("this GDB comes with no gdbserver")
    version = gdb.workdir.run([gdbserver, "--version"])
    if not version.ok:
        pytest.fail(f"this GDB's gdbserver is missing or does not start: {version.output.strip()}")
    if gdb.workdir.session.testbed.engine:
        server = (gdbserver, "--once", "127.0.0.1:0", *program)
        return structs.replace(remote, server=server, ready=f"on port {PORT}", target=f"127.0.0.1:{PORT}")
    # gdbserver listens on every interface, whatever address it is given, and obeys anyone. That is
    # harmless in a container with no network, but not on the user's machine.
    server = (*_BEHIND_PIPES, gdbserver, "--once", "-", *program)
    return structs.replace(remote, server=server, ready="ready", target="| cat replies & exec cat >requests")


def _debug(scenario: Scenario, gdb: Gdb, target: str) -> Recording:
    gdb = replace(gdb, settings=[*gdb.settings, f"target remote {target}", "maintenance print target-stack"])
    recording = gdb.record(scenario.commands, scenario.script, (), scenario.manifest.env)
    connecting, prompt, session = recording.text.partition(PROMPT)
    said, _, stack = connecting.partition(_TARGET_STACK)
    if "remote" not in stack:
        complaint = said.strip().rpartition("\n")[2]
        pytest.fail(f"GDB cannot connect to the remote target: {complaint}")
    return replace(recording, text=prompt + session)


def _interrupt(gdb: Gdb, server: BackgroundCommand, cue: str) -> None:
    """Send GDB a Ctrl-C when the server prints the cue."""
    if server.wait_for(re.escape(cue)):
        gdb.workdir.machine.run(["sh", "-c", 'kill -INT "$(cat gdb.pid)"'], cwd=gdb.workdir.folder)
