"""A running container and its commands. Files go through the API, so the engine may be anywhere."""

import json
import os
import shutil
import signal
import socket
import struct
import sys
import tarfile
import tempfile
import termios
import threading
import tty
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, BinaryIO, Self

import docker
import docker.errors

from gdbproof.engine.api import connect, engine_errors, find_endpoint
from gdbproof.engine.transport import Endpoint
from gdbproof.errors import NotReady
from gdbproof.support.files import MIB
from gdbproof.support.machine import Files, Machine, write_tar

STDOUT, STDERR = 1, 2
_FRAME_HEADER = struct.Struct(">B3xL")
_UPGRADE = {"Content-Type": "application/json", "Connection": "Upgrade", "Upgrade": "tcp"}


class RunningCommand:
    """It has a connection of its own, so its input ends when this process does.

    The SDK reads from the bare socket, and so would lose output that arrives with the response's headers.
    """

    def __init__(self, api: docker.APIClient, endpoint: Endpoint, exec_id: str, *, terminal: bool) -> None:
        self._api = api
        self._url = endpoint.url
        self._id = exec_id
        self._terminal = terminal
        path, body = (
            f"/v{api.api_version}/exec/{exec_id}/start",
            json.dumps({"Tty": terminal, "Detach": False}),
        )
        with engine_errors(self._url):
            self._socket = endpoint.connect()
            self._response = endpoint.send(self._socket, "POST", path, _UPGRADE, body)
            if self._response.status not in (101, 200):
                reason = self._response.read(1000).decode(errors="replace").strip()
                self.close()
                raise docker.errors.APIError(path, explanation=reason)

    def receive(self) -> tuple[int, bytes] | None:
        """The number of a stream and its next piece of output, or None at the end."""
        output = self._response.fp
        with engine_errors(self._url):
            if self._terminal:
                data = output.read1()
                return (STDOUT, data) if data else None
            header = output.read(_FRAME_HEADER.size)
            if len(header) < _FRAME_HEADER.size:
                return None
            stream, size = _FRAME_HEADER.unpack(header)
            return stream, output.read(size)

    def send(self, data: bytes) -> None:
        with engine_errors(self._url):
            self._socket.sendall(data)

    def end_input(self) -> None:
        with engine_errors(self._url):
            # Not the TLS socket's own shutdown, after which it would no longer decrypt.
            socket.socket.shutdown(self._socket, socket.SHUT_WR)

    def resize(self, size: os.terminal_size) -> None:
        with suppress(NotReady), engine_errors(self._url):  # The command may just have ended.
            self._api.exec_resize(self._id, height=size.lines, width=size.columns)

    def exit_code(self) -> int:
        with engine_errors(self._url):
            state = self._api.exec_inspect(self._id)
        if state["Running"] or state["ExitCode"] is None:
            raise NotReady(
                f"the container engine at {self._url} dropped a running command",
                hint="check the engine's log, then run again",
            )
        return int(state["ExitCode"])

    def close(self) -> None:
        self._response.close()
        self._socket.close()


@dataclass(frozen=True)
class ContainerOptions:
    network: bool = False
    volumes: Mapping[str, str] = field(default_factory=dict)
    """Named volumes, by the folder at which each is mounted."""
    env: Mapping[str, str] = field(default_factory=dict)
    host_config: Mapping[str, Any] = field(default_factory=dict)
    """Arguments of the SDK's create_host_config: devices, group_add, cap_add and so on."""


class Container(Machine):
    def __init__(self, api: docker.APIClient, url: str, container_id: str) -> None:
        self._api = api
        self._endpoint = find_endpoint(url)
        self.url = url
        self.id = container_id

    @classmethod
    def join(cls, url: str, container_id: str) -> Self:
        """Use a container that another process of this run has started."""
        return cls(connect(url), url, container_id)

    def close(self) -> None:
        """Drop any connections that are kept for later commands. Those commands still work."""

    def _stream(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str]
    ) -> Generator[bytes, None, int]:
        # Engines differ on a missing program and on the order of the two outputs; sh does not.
        command = ["sh", "-c", 'exec "$@" 2>&1', "sh", *argv]
        with closing(self.start(command, cwd=cwd, env=env)) as running:
            while frame := running.receive():
                yield frame[1]
            return running.exit_code()

    def start(
        self,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bool = False,
        terminal: bool = False,
    ) -> RunningCommand:
        """Start a command that the caller talks to while it runs, and then closes."""
        with engine_errors(self.url):
            created = self._api.exec_create(
                self.id, list(argv), stdin=stdin, tty=terminal, environment=dict(env or {}), workdir=cwd
            )
        return RunningCommand(self._api, self._endpoint, created["Id"], terminal=terminal)

    def put(self, folder: str, files: Files) -> None:
        with tempfile.TemporaryFile() as archive:
            write_tar(archive, files, folder)
            archive.seek(0)
            self._send_archive(archive)

    def get(self, path: str, destination: Path) -> None:
        with tempfile.TemporaryFile(dir=destination.parent) as archive:
            self._fetch_archive(path, archive)
            archive.seek(0)
            # The one member is copied by content, so no name in the archive can choose where it lands.
            with tarfile.open(fileobj=archive) as tar, destination.open("wb") as copy:
                member = tar.next()
                if member is None or not member.isfile() or not (content := tar.extractfile(member)):
                    raise NotReady(
                        f"{path} in the container is not a file", hint="see the log of the last step"
                    )
                shutil.copyfileobj(content, copy)
            destination.chmod(0o755 if member.mode & 0o100 else 0o644)

    def _send_archive(self, archive: IO[bytes]) -> None:
        with engine_errors(self.url):
            self._api.put_archive(self.id, "/", archive)

    def _fetch_archive(self, path: str, archive: IO[bytes]) -> None:
        # The SDK's get_archive chokes on a header that Podman sends for names with ~ or accents.
        address = f"{self._api.base_url}/v{self._api.api_version}/containers/{self.id}/archive"
        with engine_errors(self.url), self._api.get(address, params={"path": path}, stream=True) as response:
            if not response.ok:
                raise docker.errors.APIError(path, response, response.text)
            archive.writelines(response.iter_content(MIB))


def interact(container: Container, argv: Sequence[str], *, cwd: str, stdout: BinaryIO) -> int:
    """Run a command on this process's own input, and give its exit code."""
    container.close()  # Its idle connections might not outlast the user's session.
    terminal = sys.stdin.isatty() and stdout.isatty()
    env = {"TERM": os.environ.get("TERM", "xterm")} if terminal else {}
    with ExitStack() as stack:
        command = stack.enter_context(
            closing(container.start(argv, cwd=cwd, env=env, stdin=True, terminal=terminal))
        )
        if terminal:
            stack.enter_context(_raw_terminal(command))
        threading.Thread(target=_forward_input, args=(command,), daemon=True).start()
        while frame := command.receive():
            output = sys.stderr.buffer if frame[0] == STDERR else stdout
            output.write(frame[1])
            output.flush()
        return command.exit_code()


def _forward_input(command: RunningCommand) -> None:
    with suppress(NotReady, OSError):  # A command may end without reading it all.
        while data := os.read(sys.stdin.fileno(), 1 << 16):
            command.send(data)
        command.end_input()


@contextmanager
def _raw_terminal(command: RunningCommand) -> Iterator[None]:
    """Every key, Ctrl-C too, goes to the container, whose terminal keeps the size of this one."""

    def resize(*_: object) -> None:
        command.resize(os.get_terminal_size(sys.stdin.fileno()))

    settings = termios.tcgetattr(sys.stdin)
    handler = signal.signal(signal.SIGWINCH, resize)
    try:
        tty.setraw(sys.stdin, termios.TCSADRAIN)
        resize()
        yield
    finally:
        signal.signal(signal.SIGWINCH, handler)
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)
