"""The GDB under test, as a check sees it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pytest

from gdbproof.checking.plugin.workdir import Workdir
from gdbproof.recipe import version_key
from gdbproof.support.machine import Completed
from gdbproof.testbed.targets import InstalledGdb
from gdbproof.transcript import as_session

# The program's lines must come out in order, as they do on a terminal, and not all at its exit.
_SETUP = ("set exec-wrapper stdbuf -oL", "set width 0", "set height 0")
# How GDB announces its own death. The reason leaves out file and line, which differ between versions.
_CRASH = re.compile(
    r"\S:\d++: (internal-(?:error|warning): .*)"
    r"|(Recursive internal problem\.)"
    r"|^(Fatal signal: .*|Fatal Python error: .*)",
    re.MULTILINE,
)
# A program can die of these too, so they count only if GDB was killed.
_ABORT = re.compile(r"terminate called .*|\w+: Assertion .* failed\.")
_RUN_SPECIFIC = re.compile(r"0x[0-9a-f]{6,}|(?<=process )\d+|(?<=LWP )\d+")


class GdbCrash(pytest.fail.Exception):
    """GDB died, or reported an internal problem. One cause always gives the same message."""


def raise_crash(result: Completed) -> None:
    """Raise GdbCrash if this run of GDB crashed."""
    if crash := _CRASH.search(result.output):
        raise GdbCrash(f"GDB crashed: {_RUN_SPECIFIC.sub('N', crash[crash.lastindex or 0].strip())}")
    if result.exit_code > 128 and result.exit_code != 255 and not result.stopped:
        last_line = result.output.strip().rpartition("\n")[2]
        cause = f": {abort[0]}" if (abort := _ABORT.search(last_line[-500:])) else ""
        raise GdbCrash(f"GDB was killed by signal {result.exit_code - 128}{cause}")


@dataclass(frozen=True)
class Gdb:
    installed_gdb: InstalledGdb
    workdir: Workdir
    launcher: Sequence[str] = ()
    settings: Sequence[str] = ()
    """Commands that run before all others."""

    @property
    def version(self) -> str:
        return self.installed_gdb.info.version or "0"

    @property
    def major(self) -> int:
        return version_key(self.version)[0]

    @property
    def argv(self) -> list[str]:
        """Starts it with no settings of the user's."""
        first = (f"-iex={command}" for command in (*_SETUP, *self.settings))
        return [*self.launcher, self.installed_gdb.path, "-nx", "-q", *first]

    def run(
        self, *commands: str, program: Sequence[str] | str = (), env: Mapping[str, str] | None = None
    ) -> str:
        """The output of these commands. An error in one does not stop the next."""
        return self._start(["-batch", *(f"-ex={command}" for command in commands)], program, env)

    def run_script(self, name: str, script: str, program: Sequence[str] | str, env: Mapping[str, str]) -> str:
        """The session of `gdb -x NAME PROGRAM`, with its commands shown. NAME is in the folder already."""
        output = self._start(["-iex=set trace-commands on", "-x", name], program, env)
        session = as_session(output, script)
        self.workdir.transcript = self.workdir.transcript.removesuffix(output) + session
        return session

    def run_mi(self, *commands: str) -> str:
        """The output of these GDB/MI commands, which it reads as it does from a front end."""
        return self._start(["--interpreter=mi"], (), None, "".join(f"{command}\n" for command in commands))

    def _start(
        self,
        options: list[str],
        program: Sequence[str] | str,
        env: Mapping[str, str] | None,
        stdin: str | None = None,
    ) -> str:
        arguments = [program] if isinstance(program, str) else list(program)
        result = self.workdir.run(
            [*self.argv, *options, *(["--args", *arguments] if arguments else [])],
            env=env,
            stdin=stdin,
            name="GDB",
        )
        if not self.installed_gdb.info.banner:
            pytest.fail(f"GDB does not start: {result.output.strip() or f'exit code {result.exit_code}'}")
        raise_crash(result)
        return result.output
