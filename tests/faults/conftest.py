"""A cache and an embedded engine of the tests' own, and ways to stop a run at a known moment."""

import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from gdbproof.containers import images
from gdbproof.engine.podman import runtime_folder
from gdbproof.platform import Platform
from gdbproof.report.files import write_reports
from gdbproof.results import Check, make_report
from gdbproof.support.archive import Archive
from gdbproof.support.files import sha256
from gdbproof.support.outputs import Outputs

PATIENCE_SECONDS = 180
BASE = images.platform_image(Platform("trixie", cpu="amd64"), Archive())
IMPORT_BASE = """
from gdbproof.platform import Platform
from pathlib import Path
from gdbproof.support import archive
from gdbproof.containers import images
from gdbproof import workspace
with workspace.Workspace(Path("out"), engine="embedded") as space:
    images.ensure(space, images.platform_image(Platform("trixie", cpu="amd64"), archive.Archive()))
"""


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def processes_with(text):
    """The command lines, by process id, that have this text in them or in their environment."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (folder / "cmdline").read_bytes()
            if os.fsencode(text) in command + (folder / "environ").read_bytes():
                found[int(folder.name)] = os.fsdecode(command).replace("\0", " ")
    return found


class Running:
    """A command in the background, in a process group of its own as on a terminal."""

    def __init__(self, argv, folder, env):
        self.log = folder / f"output-{random.getrandbits(32)}"
        with self.log.open("wb") as output:
            self.process = subprocess.Popen(
                # Under nohup, or in a background job, these signals would be inherited as ignored.
                ["env", "--default-signal=HUP,INT", *map(str, argv)],
                cwd=folder,
                env={**os.environ, **{name: str(value) for name, value in env.items()}},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    def until(self, condition):
        def reached():
            assert self.process.poll() is None, self.output
            return condition()

        return until(reached)

    def wait(self):
        code = self.process.wait(PATIENCE_SECONDS)
        assert "Traceback" not in self.output
        assert "a fault in gdbproof" not in self.output
        return code

    def stop(self, how):
        if how == "Ctrl-C":
            os.killpg(self.process.pid, signal.SIGINT)
        else:
            self.process.send_signal(signal.Signals[how])
        return self.wait()


@pytest.fixture
def start(tmp_path):
    """Start gdbproof, or with `program` something that starts it."""
    started = []

    def start(*arguments, env, program=(sys.executable, "-m", "gdbproof")):
        started.append(Running([*program, *arguments], tmp_path, env))
        return started[-1]

    yield start
    for each in started:
        if each.process.poll() is None:
            each.stop("SIGTERM")


class Pause:
    """A shell command that lasts for a day, and can be seen from outside its container."""

    def __init__(self):
        self.seconds = f"86400.{random.SystemRandom().getrandbits(48)}"
        self.command = f"sleep {self.seconds}"

    def processes(self):
        return [pid for pid, line in processes_with(self.seconds).items() if line.startswith("sleep ")]

    def is_over(self):
        return until(lambda: not self.processes())


@pytest.fixture
def pause():
    return Pause()


@pytest.fixture
def fake_gdb(tmp_path):
    """The arguments that verify a shell script, as GDB, in the base image."""

    def arguments(script, out="out"):
        program = f'#!/bin/sh\n[ "$1" = --version ] && exec echo "GNU gdb 16.3"\n{script}\n'
        provenance = {"format": 1, "recipe": "fake", "suite": "trixie", "depends": []}
        path = tmp_path / f"fake-{sha256(script.encode())[:8]}.tar.gz"
        with tarfile.open(path, "w:gz") as tar:
            for name, text in ("provenance.json", json.dumps(provenance)), ("bin/gdb", program):
                member = tarfile.TarInfo(f"gdb/{name}")
                member.size, member.mode = len(text), 0o755
                tar.addfile(member, io.BytesIO(text.encode()))
        return ["verify", path, "--testbed", BASE.tag, "-k", "gpu-commands", "--out", tmp_path / out]

    return arguments


@pytest.fixture
def good_gdb(fake_gdb):
    return fake_gdb("echo AMDGPU precise memory access reporting is off '(currently disabled).'", "good")


class Site:
    """A cache with an embedded engine of its own. Its base image is a copy, not a new bootstrap."""

    base = BASE.tag

    def __init__(self, cache, base_entry):
        self.cache = cache
        self.env = {"GDBPROOF_CACHE": str(cache)}
        self.python = [sys.executable]
        shutil.copytree(base_entry, cache / "entries/base" / base_entry.name)

    def _run(self, *arguments):
        return subprocess.run(
            [*self.python, *map(str, arguments)],
            cwd=self.cache.parent,
            env={**os.environ, **self.env},
            capture_output=True,
            text=True,
        )

    def run(self, *arguments):
        return self._run("-m", "gdbproof", *arguments)

    def import_base(self):
        result = self._run("-c", IMPORT_BASE)
        assert result.returncode == 0, result.stderr

    @property
    def runtime_folder(self):
        """That of its storage, or of the storage that it last had."""
        self._runtime_folder = runtime_folder(self.cache) or self._runtime_folder
        return self._runtime_folder

    def service(self):
        found = processes_with(str(self.runtime_folder))
        return [pid for pid, line in found.items() if "system service" in line]

    def assert_nothing_is_left(self):
        with suppress(AssertionError):  # A killed process takes a moment to go.
            until(lambda: self.runtime_folder.exists() or not processes_with(str(self.runtime_folder)))
        assert processes_with(str(self.runtime_folder)) == {}
        assert not self.runtime_folder.exists()
        mounts = Path("/proc/self/mounts").read_text().splitlines()
        assert [line for line in mounts if f" {self.cache.parent}/" in line and "/podman/" in line] == []
        assert list(self.cache.glob("podman/overlay-containers/*/")) == []


@pytest.fixture(scope="session")
def new_site(workspace):
    entry = images._bootstrapped(workspace, BASE)

    @contextmanager
    def new_site(cache):
        site = Site(cache, entry)
        try:
            yield site
        finally:
            site.run("clean", "--all")

    return new_site


@pytest.fixture(scope="session")
def site(new_site, tmp_path_factory):
    """Shared by the tests, so each also shows that the faults before it did no lasting harm."""
    with new_site(tmp_path_factory.mktemp("site") / "cache") as site:
        site.import_base()
        yield site


class Handler(BaseHTTPRequestHandler):
    """Gives `state.content` for every path, or fails as the next of `state.faults` says."""

    state = None

    def do_GET(self):
        server = self.state
        server.requests += 1
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int):
            self.send_error(fault)
            return
        if fault != "silence":
            self.send_response(200)
            self.send_header("Content-Length", len(server.content))
            self.end_headers()
        if fault == "drip":
            with suppress(OSError):
                for byte in server.content:
                    self.wfile.write(bytes([byte]))
                    time.sleep(0.05)
        elif fault != "silence":
            self.wfile.write(server.content[: len(server.content) // 2] if fault else server.content)
        if fault in ("silence", "stall halfway"):
            server.stalling += 1
            with suppress(OSError):
                self.rfile.read()  # Until the client has gone.
            server.stalling -= 1

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(content=b"", faults=[], requests=0, stalling=0)
    state.url = serve(type("Handler", (Handler,), {"state": state}))
    return state


@pytest.fixture
def served(toy_source, server):
    """The server, as the one origin of the toy's source."""
    tarball = toy_source.folder / "toy.tar"
    toy_source.git("archive", "--prefix=toy/", f"--output={tarball}", "HEAD")
    server.content = tarball.read_bytes()
    toy_source.write_recipe(
        origins=[{"kind": "gnu", "url": f"{server.url}/toy.tar", "sha256": sha256(tarball)}]
    )
    return server


@pytest.fixture
def small_disk():
    """Mount a file system of some size on a folder, for the length of a block."""

    @contextmanager
    def mounted(folder, size):
        folder.mkdir(exist_ok=True)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "none", folder]
        if subprocess.run(mount, capture_output=True).returncode != 0:
            pytest.skip("only root can mount a small file system to fill")
        try:
            yield folder
        finally:
            subprocess.run(["umount", folder], check=True)

    return mounted


@pytest.fixture
def old_green():
    """Leave the reports of a run that passed in a folder, and give a function that says if any survives."""

    def leave(out):
        passed = Check(id="host/a", level="host", status="passed")
        write_reports(make_report("old", checks=[passed], verified=True), Outputs(out))
        old = {path: path.read_bytes() for path in out.glob("[!.]*")}
        return lambda: [path.name for path in old if path.exists() and path.read_bytes() == old[path]]

    return leave
