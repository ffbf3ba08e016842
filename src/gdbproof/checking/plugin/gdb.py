"""The GDB under test, as a check sees it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pytest

from gdbproof.checking.plugin.workdir import Workdir
from gdbproof.recipe import version_key
from gdbproof.support.machine import Completed
from gdbproof.testbed.targets import InstalledGdb
from gdbproof.transcript.scripts import Recording, ScriptStep, marker, recording_of, steps_of, with_markers

# The program's lines must come out in order, as they do on a terminal, and not all at its exit.
_SETUP = ("set exec-wrapper stdbuf -oL", "set width 0", "set height 0")
LOG = ".gdbproof.log"
START_LOG = ".gdbproof-log.gdb"
# How GDB announces its own death. The reason leaves out file and line, which differ between versions.
CRASH = re.compile(
    r"\S:\d++: (internal-(?:error|warning): .*)"
    r"|(Recursive internal problem\.)"
    r"|(Assertion '[^'\n]*' failed\.)\s+Fatal signal: Aborted"  # One of libstdc++'s.
    r"|^(Fatal signal: .*|Fatal Python error: .*)",
    re.MULTILINE,
)
# A program can die of these too, so they count only if GDB was killed.
_ABORT = re.compile(r"terminate called .*|\w+: Assertion .* failed\.")
_RUN_SPECIFIC = re.compile(r"0x[0-9a-f]{6,}|(?<=process )\d+|(?<=LWP )\d+")


class GdbCrash(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """GDB died, or reported an internal problem. One cause always gives the same message."""


def raise_crash(result: Completed) -> None:
    """Raise GdbCrash if this run of GDB crashed."""
    if crash := CRASH.search(result.output):
        raise GdbCrash(f"GDB crashed: {_RUN_SPECIFIC.sub('N', crash[crash.lastindex or 0].strip())}")
    if result.exit_code > 128 and result.exit_code != 255 and not result.stopped:
        if "----- Backtrace -----" in result.output:
            raise GdbCrash("GDB crashed: it printed its backtrace, but no message")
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
        """The command that starts it, without the user's own settings."""
        first = (f"-iex={command}" for command in (*_SETUP, *self.settings))
        return [*self.launcher, self.installed_gdb.path, "-nx", "-q", *first]

    def run(
        self, *commands: str, program: Sequence[str] | str = (), env: Mapping[str, str] | None = None
    ) -> str:
        """The output of these commands. An error in one does not stop the next."""
        return self._start(["-batch", *(f"-ex={command}" for command in commands)], program, env).output

    def run_mi(self, *commands: str) -> str:
        """The output of these GDB/MI commands, which it reads as it does from a front end."""
        requests = "".join(f"{command}\n" for command in commands)
        return self._start(["--interpreter=mi"], (), None, requests).output

    def record(
        self, script: str, name: str | None, program: Sequence[str] | str, env: Mapping[str, str]
    ) -> Recording:
        """The session of `gdb -x NAME PROGRAM`, with its commands shown.

        With no name, the commands run as if typed at the prompt, where an error does not stop the next.
        """
        steps = [] if name and name.endswith(".py") else steps_of(script)
        if name:
            options, files = ["-x", f"./{name}"], {name: with_markers(script) if steps else script}
        else:
            options, files = _as_typed(steps)
        if not self._uses_logging(script):
            # GDB's log has what GDB wrote. The rest of the output is the program's.
            switch = "enabled on" if self.major >= 12 else "on"
            files[START_LOG] = f"set logging file {LOG}\nset logging {switch}\n"
            options = ["-ix", START_LOG, *options]
        self.workdir.put({LOG: b"", **{file: text.encode() for file, text in files.items()}})
        try:
            result = self._start(options, program, env)
            log = self.workdir.run_aside(["cat", LOG]).output
        finally:  # The transcript of a crash or a hang shows its commands too.
            self.workdir.transcript = recording_of(self.workdir.transcript, "", steps, name or "").text
        recording = recording_of(result.output, log, steps, name or "")
        if result.exit_code:
            pytest.fail(f"GDB exited with status {result.exit_code}")
        return recording

    def _uses_logging(self, script: str) -> bool:
        """GDB has one log, and a script that wants it must have it."""
        if re.search(r"\b(?:set|show) +logging", script):
            return True
        search = ["grep", "-rIqsE", "set +logging", "."]
        return "source " in script and self.workdir.run_aside(search).ok

    def _start(
        self,
        options: list[str],
        program: Sequence[str] | str,
        env: Mapping[str, str] | None,
        stdin: str | None = None,
    ) -> Completed:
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
        return result


def _as_typed(steps: Sequence[ScriptStep]) -> tuple[list[str], dict[str, str]]:
    """GDB's options for these steps, and the files that they read."""
    commands, files = [], {}
    for number, step in enumerate(steps):
        block_file = f"gdbproof-block-{number}.gdb"
        if step.block:
            files[block_file] = step.text
        commands += [marker(number), f"source {block_file}" if step.block else step.command]
    return [f"-ex={command}" for command in (*commands, marker(len(steps)))], files
