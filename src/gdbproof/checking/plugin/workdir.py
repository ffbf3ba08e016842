"""A check's working folder in the testbed: its commands, their time limit and their transcript."""

import os
import re
import shlex
import signal
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from gdbproof.cache import Cache
from gdbproof.checking.session import Session
from gdbproof.errors import NotReady
from gdbproof.gpu.simulator import PROGRAM, raise_fault
from gdbproof.support.files import MIB, sha256
from gdbproof.support.machine import Completed, Files, Machine

OUTPUT_LIMIT = MIB


class _Flood(Exception):
    pass


class BackgroundCommand:
    def __init__(
        self, machine: Machine, argv: Sequence[str], folder: str, env: Mapping[str, str], seconds: float
    ) -> None:
        self.output = ""
        self.stopped: str | None = None
        """Why the command was killed, if it ran into a limit."""
        self.result: Completed | None = None
        """How it ended, once it has."""
        self._machine = machine
        self._tag = f"GDBPROOF_BACKGROUND_{uuid.uuid4().hex}"
        self._ended = False
        self._changed = threading.Condition()
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._command = self._thread.submit(self._run, argv, folder, {**env, self._tag: "1"}, seconds)

    def wait_for(self, pattern: str) -> re.Match[str] | None:
        """The first match in its output, or None if the command ends without one."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or re.search(pattern, self.output))
            return re.search(pattern, self.output)

    @property
    def ending(self) -> str:
        """How it ended, for a check's reason."""
        last_line = self.output.strip().rpartition("\n")[2]
        return f"it {self.stopped}" if self.stopped else last_line or "it printed nothing"

    def close(self) -> None:
        """Kill the command with its children, and those that it has left behind."""
        while True:  # In a container, the command may not have started yet.
            self._machine.kill_tagged(self._tag)
            if wait([self._command], timeout=1).done:
                break
        self._thread.shutdown()
        self._command.result()

    def _run(self, argv: Sequence[str], folder: str, env: Mapping[str, str], seconds: float) -> None:
        try:
            self.result = self._machine.run(argv, cwd=folder, env=env, timeout=seconds, watch=self._add)
            if self.result.stopped:
                self.stopped = "ran out of time"
        except _Flood:
            self.stopped = f"printed more than {OUTPUT_LIMIT // MIB} MiB"
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _add(self, text: str) -> None:
        with self._changed:
            self.output += text
            self._changed.notify_all()
        if len(self.output) > OUTPUT_LIMIT:
            raise _Flood


COMPILE_SECONDS = 600
KEPT_OF_A_FLOOD = 50_000
# The user's locale, terminal and debuginfod servers must not change what a GDB prints.
ENVIRONMENT = {"LC_ALL": "C.UTF-8", "TERM": "dumb", "DEBUGINFOD_URLS": "", "SHELL": "/bin/sh"}


class CompileError(NotReady):
    pass


class Hang(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """A command ran out of time, or printed without end."""


def killed_from_outside(victim: str) -> NotReady:
    """No crash gives SIGKILL."""
    return NotReady(
        f"{victim} was killed from outside, by SIGKILL",
        hint="look in dmesg for a lack of memory, and for a job's time limit; then run it again",
    )


class OutputRule(NamedTuple):
    """A regular expression, for both Python and `grep -P`, that a sound GDB's output has or lacks."""

    pattern: str
    wanted: bool
    complaint: str
    step: int | None = None
    """With one, it is looked for in each line after that marker; otherwise in the whole output."""


class Unmet(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """The output of a check's last command breaks this rule."""

    def __init__(self, rule: OutputRule) -> None:
        super().__init__(rule.complaint)
        self.rule = rule


class Invocation(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]
    stdin: str | None = None


@dataclass
class Replay:
    """What a check did in its folder, from which its reproducer is written."""

    seconds: float
    files: dict[str, bytes | Path] = field(default_factory=dict)
    subfolder: str = "."
    compilations: list[Sequence[str]] = field(default_factory=list)
    runs: list[Invocation] = field(default_factory=list)
    rules: list[OutputRule] = field(default_factory=list)


class Workdir:
    def __init__(self, machine: Machine, session: Session, folder: str) -> None:
        self.machine = machine
        self.session = session
        self.folder = self._top = folder
        self.transcript = ""
        self.evidence: str | None = None
        """The part of the transcript in which to look for a failure's cause, if not all of it."""
        self.provoked: set[str] = set()
        """The causes that the check brings about on purpose, or that its GDB is known to have."""
        self.last_output = ""
        """Of the last command, even if that failed the check."""
        self.remark = ""
        """What a check that passes has to report; lines after the first are its detail."""
        self.replay = Replay(session.timeout)
        self._seconds_left = session.timeout
        self._unsent: dict[str, bytes | Path] = {".keep": b""}

    def limit_time(self, seconds: float) -> None:
        """Lower the time limit, before the first command."""
        self.replay.seconds = self._seconds_left = min(self.replay.seconds, seconds)

    def put(self, files: Files) -> None:
        """They are sent with the next command, all at once, as each request costs the engine a process."""
        paths = self._from_top(files)
        self._unsent |= paths
        self.replay.files |= paths

    def _from_top(self, files: Files) -> dict[str, bytes | Path]:
        return {os.path.relpath(f"{self.folder}/{name}", self._top): files[name] for name in files}

    def _send(self) -> None:
        if self._unsent:
            self.machine.put(self._top, self._unsent)
            self._unsent = {}

    def run_aside(self, argv: Sequence[str], *, timeout: float | None = None) -> Completed:
        """Run a command in the folder that is no part of the check's transcript or of its time."""
        self._send()
        return self.machine.run(argv, cwd=self.folder, env=ENVIRONMENT, timeout=timeout)

    def make_room_for(self, names: Iterable[str]) -> None:
        """Move down into a subfolder, far enough for names that start with `..` to stay in this one."""
        if depth := max((name.split("/").count("..") for name in names), default=0):
            self.replay.subfolder = "/".join(["scenario-folder"] * depth)
            self.folder = f"{self._top}/{self.replay.subfolder}"
            self._unsent |= self._from_top({".keep": b""})

    def run(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        stdin: str | None = None,
        name: str = "",
    ) -> Completed:
        """Run a command in the folder. The check fails if its commands together exceed its time limit.

        `name` is what the reason calls a command that starts with a wrapper.
        """
        limit = self.replay.seconds
        if self._seconds_left <= 0:
            raise Hang(f"the check did not finish in {limit:g} s")
        self.replay.runs.append(Invocation(argv, env or {}, stdin))
        self._send()
        started = time.monotonic()
        result = self.machine.run(
            argv, cwd=self.folder, env=self._environment(env), stdin=stdin, timeout=self._seconds_left
        )
        self._seconds_left -= time.monotonic() - started
        self.last_output = result.output
        self._record(argv, result.output, cut_off=bool(result.stopped))
        raise_fault(result)
        name = name or Path(argv[0]).name
        if result.stopped:
            why = f"did not finish in {limit:g} s" if self._seconds_left <= 0 else result.stopped
            raise Hang(f"{name} {why}, and was killed with its children")
        if result.exit_code == 128 + signal.SIGKILL:
            raise killed_from_outside(f"{name} or its simulator" if Path(argv[0]).name == PROGRAM else name)
        return result

    @contextmanager
    def background(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None
    ) -> Iterator[BackgroundCommand]:
        """Run a command beside the others. It is killed when the block ends, or the check's time does."""
        self.replay.runs.append(Invocation(argv, env or {}))
        self._send()
        # It outlasts a command that hangs, so that the reason names that one.
        command = BackgroundCommand(
            self.machine, argv, self.folder, self._environment(env), self._seconds_left + 2
        )
        try:
            yield command
        finally:
            command.close()
            self._record(argv, command.output, cut_off=bool(command.stopped))
            if command.result:  # This replaces any failure that the fault caused in the block.
                raise_fault(command.result)

    def _environment(self, own: Mapping[str, str] | None) -> dict[str, str]:
        return {**ENVIRONMENT, **self.session.env, **(own or {})}

    def _record(self, argv: Sequence[str], output: str, *, cut_off: bool) -> None:
        self.transcript += f"$ {shlex.join(argv)}\n{without_flood(output) if cut_off else output}"

    def need(self, *programs: str) -> None:
        """Skip the check in a testbed that lacks one of these programs, or absolute paths or globs."""
        for program in programs:
            if not _has(self.machine, program):
                pytest.skip(f"this testbed has no {program}")

    def compile(self, argv: Sequence[str], sources: Files, output: str = "program") -> str:
        """Put the sources in the folder and compile them, unless that is cached. Returns ./OUTPUT."""
        if not self.session.tools_id:
            self.need(argv[0])
        if Path(argv[0]).name == "hipcc":
            argv = [*argv, *self.session.hipcc_flags]
        self.put(sources)
        inputs = {f"file {name}": sha256(content) for name, content in sources.items()}
        compiler = self.session.tools_id or _version_of(self.machine, argv[0])
        inputs |= {"command": shlex.join([*argv, "-o", output]), "compiler": compiler}

        def make(entry: Path) -> None:
            self.need(argv[0])
            # With relative paths in its debug information, the program works in any folder.
            command = [*argv, f"-ffile-prefix-map={self.folder}=.", "-o", output]
            result = self.run_aside(command, timeout=COMPILE_SECONDS)
            if not result.ok:
                errors = [
                    line for line in result.output.splitlines() if re.search("error|undefined", line)
                ] or [result.output]
                message = "\n".join([f"{shlex.join(argv)} {result.stopped or 'failed'}:", *errors[:5]])
                raise CompileError(message, hint="the testbed's compiler is at fault, not GDB")
            self.machine.get(f"{self.folder}/{output}", entry / "program")

        entry = Cache(Path(self.session.cache)).get("program", f"test program {output}", inputs, make)
        self._unsent |= self._from_top({output: entry / "program"})
        self.replay.compilations.append([*argv, "-o", output])
        return f"./{output}"


def without_flood(output: str) -> str:
    excess = len(output) - KEPT_OF_A_FLOOD
    return f"{output[:KEPT_OF_A_FLOOD]}\n[{excess} characters left out]\n" if excess > 0 else output


@cache
def _has(machine: Machine, program: str) -> bool:
    return machine.run(["sh", "-c", 'IFS=; command -v -- "$0" || ls -d /$0', program]).ok


@cache
def _version_of(machine: Machine, program: str) -> str:
    return machine.run([program, "--version"], timeout=COMPILE_SECONDS).output
