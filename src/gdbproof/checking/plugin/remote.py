"""Scenarios with a remote target: a server holds the program, and GDB connects to it."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from msgspec import structs

from gdbproof.checking.manifest import PORT, Remote
from gdbproof.checking.plugin.background import BackgroundCommand
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.scenario import Scenario
from gdbproof.transcript.matching import SCRIPT_ERROR
from gdbproof.transcript.scripts import Recording
from gdbproof.transcript.shapes import PROMPT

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
            pytest.fail(f"the server did not get ready: {server.last_words}")
        if remote.interrupt_on:
            gdb = replace(gdb, launcher=_RECORD_PID)
            pool.submit(_interrupt, gdb, server, remote.interrupt_on)
        session = _debug(scenario, gdb, remote.target.replace(PORT, ready[1] if ready.lastindex else PORT))
        # After an error in the script the program is still stopped, and the session shows why.
        finished = SCRIPT_ERROR not in session.text
        if finished and not server.wait_for(re.escape(remote.ends_with)):
            pytest.fail(f'the server did not print "{remote.ends_with}": {server.last_words}')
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
