"""One check's place in the testbed: its folder, its time limit and its transcript."""

import shlex
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import pytest

from gdbproof.cache import Cache
from gdbproof.errors import NotReady
from gdbproof.files import sha256
from gdbproof.machine import Completed, Machine
from gdbproof.verify.session import Session

COMPILE_SECONDS = 600
# The user's locale, terminal and debuginfod servers must not change what a GDB prints.
_ENVIRONMENT = {"LC_ALL": "C.UTF-8", "TERM": "dumb", "DEBUGINFOD_URLS": "", "SHELL": "/bin/sh"}


class CompileError(NotReady):
    pass


class Workbench:
    def __init__(self, machine: Machine, session: Session, folder: str) -> None:
        self.machine = machine
        self.session = session
        self.folder = folder
        self.transcript = ""
        self.remark = ""
        """What a check that passes has to report; lines after the first are its detail."""
        self._seconds_left = session.timeout
        self.put({".keep": b""})

    def put(self, files: Mapping[str, bytes]) -> None:
        self.machine.put(self.folder, files)

    def run(
        self, argv: Sequence[str], *, env: Mapping[str, str] | None = None, stdin: str | None = None
    ) -> Completed:
        """Run a command in the folder. The check fails if its commands together overstay its time."""
        started = time.monotonic()
        env = {**_ENVIRONMENT, **self.session.env, **(env or {})}
        result = self.machine.run(
            argv, cwd=self.folder, env=env, stdin=stdin, timeout=max(self._seconds_left, 0.01)
        )
        self._seconds_left -= time.monotonic() - started
        self.transcript += f"$ {shlex.join(argv)}\n{result.output}"
        if result.stopped:
            why = (
                f"did not finish in {self.session.timeout:g} s" if self._seconds_left <= 0 else result.stopped
            )
            pytest.fail(f"{Path(argv[0]).name} {why}, and was killed with its children")
        return result

    def need(self, *programs: str) -> None:
        """Skip the check in a testbed that lacks one of these."""
        for program in programs:
            if not _has(self.machine, program):
                pytest.skip(f"this testbed has no {program}")

    def compile(self, argv: Sequence[str], sources: Mapping[str, bytes], output: str = "program") -> str:
        """Put the sources in the folder and compile them, or take the result from the cache. Returns ./OUTPUT."""
        self.need(argv[0])
        self.put(sources)
        inputs = {f"file {name}": sha256(content) for name, content in sources.items()}
        compiler = self.session.tools_id or _version_of(self.machine, argv[0])
        inputs |= {"command": shlex.join([*argv, "-o", output]), "compiler": compiler}

        def make(entry: Path) -> None:
            # With relative paths in its debug information, the program works in any folder.
            command = [*argv, f"-ffile-prefix-map={self.folder}=.", "-o", output]
            result = self.machine.run(command, cwd=self.folder, env=_ENVIRONMENT, timeout=COMPILE_SECONDS)
            if not result.ok:
                errors = [line for line in result.output.splitlines() if "error" in line] or [result.output]
                message = "\n".join([f"{shlex.join(argv)} {result.stopped or 'failed'}:", *errors[:5]])
                raise CompileError(message, hint="the testbed's compiler is at fault, not GDB")
            self.machine.get(f"{self.folder}/{output}", entry / "program")

        entry = Cache(Path(self.session.cache)).get("program", f"test program {output}", inputs, make)
        self.machine.put(self.folder, {output: entry / "program"})
        return f"./{output}"


@cache
def _has(machine: Machine, program: str) -> bool:
    return machine.run(["sh", "-c", 'command -v "$0"', program]).ok


@cache
def _version_of(machine: Machine, program: str) -> str:
    return machine.run([program, "--version"], timeout=COMPILE_SECONDS).output
