"""A place where commands run: a container, or this machine."""

import codecs
import io
import os
import shutil
import signal
import subprocess
import tarfile
import threading
import uuid
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gdbproof.errors import GdbproofError
from gdbproof.support.files import MIB

OUTPUT_LIMIT = 16 * MIB
GRACE_SECONDS = 5
Files = Mapping[str, bytes | Path]
"""Names, each with its content or with a file or folder on this machine."""

# GDB's children leave its process group and tmux leaves its session, but all keep their environment,
# so each command is tagged with a variable of its own. A child that drops it goes with its group.
_KILL_TAGGED = """
for pass in 1 2 3; do
    for found in $(grep -lsxzF -- "$1" /proc/[0-9]*/environ); do
        found=${found#/proc/}
        pid=${found%/environ}
        kill -KILL "-$pid" "$pid"
    done
done 2>/dev/null
"""


@dataclass(frozen=True)
class Completed:
    exit_code: int
    output: str
    """Standard output and error together; of a watched command, only the end.

    A byte that is not UTF-8 is written as `\\xNN`.
    """
    stopped: str | None = None
    """Why the command was killed, if it ran into a limit."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and self.stopped is None


class Machine(ABC):
    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: str | None = None,
        timeout: float | None = None,
        watch: Callable[[str], None] | None = None,
    ) -> Completed:
        """Run a command. One that runs too long or prints too much is killed with its children.

        `watch` is given the output as it comes, and lifts the limit on its size.
        """
        tag = f"GDBPROOF_COMMAND_{uuid.uuid4().hex}"
        if stdin is not None:
            argv = ["sh", "-c", 'printf %s "$0" | "$@"', stdin, *argv]
        stopped: str | None = None
        ended = threading.Event()

        def stop(reason: str) -> None:
            nonlocal stopped
            stopped = stopped or reason
            self.kill_tagged(tag)

        def stop_after(seconds: float) -> None:
            # Again each second, since a short limit can pass before the command has even started.
            while not ended.wait(1 if stopped else seconds):
                stop(f"did not finish in {seconds:g} s")

        if timeout:
            threading.Thread(target=stop_after, args=(timeout,), daemon=True).start()
        decoder = codecs.getincrementaldecoder("utf-8")(errors="backslashreplace")
        kept: deque[str] = deque(maxlen=2000 if watch else None)
        size = 0
        with closing(self._stream(argv, cwd, {**(env or {}), tag: "1"})) as stream:
            try:
                while True:
                    text = decoder.decode(next(stream))
                    size += len(text)
                    if watch:
                        watch(text)
                    if watch or size <= OUTPUT_LIMIT:
                        kept.append(text)
                    elif not stopped:
                        stop(f"printed more than {OUTPUT_LIMIT // MIB} MiB")
            except StopIteration as end:
                return Completed(end.value, "".join(kept), stopped)
            except BaseException:
                stop("was interrupted")
                raise
            finally:
                ended.set()

    def kill_tagged(self, tag: str) -> None:
        """Kill every process that has TAG=1 in its environment."""
        with suppress(GdbproofError):  # A dead engine ends the command's stream too.
            list(self._stream(["sh", "-c", _KILL_TAGGED, "sh", f"{tag}=1"], None, {}))

    @abstractmethod
    def _stream(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str]
    ) -> Generator[bytes, None, int]:
        """Yield the command's output, then return its exit code."""

    @abstractmethod
    def put(self, folder: str, files: Files) -> None:
        """Write files into an absolute folder, which is made if it is missing."""

    @abstractmethod
    def get(self, path: str, destination: Path) -> None:
        """Copy one regular file out, as the file `destination`."""


def write_tar(stream: IO[bytes], files: Files, folder: str = "") -> None:
    def as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mode |= 0o755 if member.isdir() else 0o644
        return member

    with tarfile.open(fileobj=stream, mode="w", dereference=True) as tar:
        for name, content in files.items():
            name = f"{folder}/{name}".lstrip("/")
            if isinstance(content, Path):
                tar.add(content, name, filter=as_root)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))


class LocalMachine(Machine):
    def _stream(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str]
    ) -> Generator[bytes, None, int]:
        # Through sh, a missing program gives 127 and a message, as it does in a container.
        with subprocess.Popen(
            ["sh", "-c", 'exec "$@"', "sh", *argv],
            cwd=cwd,
            # GDB warns at every start if it has no HOME.
            env={**os.environ, "HOME": os.environ.get("HOME") or "/nonexistent", **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            assert process.stdout
            try:
                while chunk := os.read(process.stdout.fileno(), 1 << 16):
                    yield chunk
            except KeyboardInterrupt:
                # Before it is killed, a program such as mmdebstrap gets to remove its mounts and files.
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGTERM)
                    process.communicate(timeout=GRACE_SECONDS)
                raise
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    def put(self, folder: str, files: Files) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            elif content.is_dir():
                shutil.copytree(content, path, dirs_exist_ok=True)
            else:
                shutil.copyfile(content, path)
                path.chmod(content.stat().st_mode | 0o644)

    def get(self, path: str, destination: Path) -> None:
        shutil.copy(path, destination)
