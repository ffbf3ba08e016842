"""The pytest that runs checks/. It starts before its session is known, and waits for that on a lock."""

import fcntl
import os
import subprocess
import sys
import tempfile
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from msgspec import json

from gdbproof.checking.session import CheckRecord, Session, records_file
from gdbproof.errors import NotReady
from gdbproof.support.files import DATA
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Log

_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
_RAN = (0, 1, 5)


@dataclass(frozen=True)
class PytestProcess:
    workers: int
    process: "subprocess.Popen[str]"
    session_file: BinaryIO
    tag: str
    """A variable that pytest and all its descendants have."""

    def run(self, session: Session, log: Log) -> list[CheckRecord]:
        self.session_file.write(json.encode(session))
        fcntl.flock(self.session_file, fcntl.LOCK_UN)
        ending: deque[str] = deque(maxlen=6)
        try:
            for line in self.process.stdout or ():
                log.write(line)
                ending.append(line)
            exit_code = self.process.wait()
        finally:
            self.stop()
        # pytest-xdist exits 2 when it stops at the first failure.
        if exit_code not in _RAN and not (session.fail_fast and exit_code == 2):
            message = f"the checks did not finish:\n{''.join(ending).strip()}"
            raise NotReady(message, hint="see the log for why", log=log.path)
        lines = records_file(Path(self.session_file.name)).read_bytes().splitlines()
        return sorted((json.decode(line, type=CheckRecord) for line in lines), key=lambda each: each.order)

    def stop(self) -> None:
        if self.process.returncode is None:
            LocalMachine().kill_tagged(self.tag)
            self.process.kill()
            self.process.wait()


@contextmanager
def started_pytest(workers: int, *, fail_fast: bool) -> Iterator[PytestProcess]:
    argv = [sys.executable, "-P", "-m", "pytest", "-p", "gdbproof.checking.plugin.hooks"]
    if workers > 1:
        argv += ["-p", "xdist.plugin", f"--numprocesses={workers}", "--dist=loadgroup"]
    if fail_fast:
        argv.append("--exitfirst")
    tag = f"GDBPROOF_PYTEST_{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "session.json").open("wb", 0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        records_file(Path(file.name)).touch()
        with subprocess.Popen(
            [*argv, f"--session={file.name}"],
            cwd=DATA / "checks",
            env={**os.environ, **_ENVIRONMENT, tag: "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="backslashreplace",
            start_new_session=True,
        ) as process:
            started = PytestProcess(workers, process, file, tag)
            try:
                yield started
            finally:
                started.stop()
