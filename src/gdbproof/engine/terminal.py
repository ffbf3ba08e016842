"""Commands in a container that take input while they run: an interactive shell, or a dialogue."""

import io
import os
import signal
import socket
import struct
import sys
import termios
import threading
import tty
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from docker.utils.socket import STDERR, STDOUT

from gdbproof.engine.api import connect, engine_errors
from gdbproof.engine.container import Container
from gdbproof.errors import NotReady

_FRAME_HEADER = struct.Struct(">B3xL")


class Session:
    """A running command. It has a connection of its own, so its input ends when this process does."""

    def __init__(
        self,
        container: Container,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        terminal: bool = False,
    ) -> None:
        self._url = container.url
        self._api = connect(container.url)
        with engine_errors(self._url):
            self._id = self._api.exec_create(
                container.id, list(argv), stdin=True, tty=terminal, environment=dict(env or {}), workdir=cwd
            )["Id"]
            channel: Any = self._api.exec_start(self._id, tty=terminal, socket=True)
        # The SDK gives a TLS socket, or a file over a plain one. The first output may have come with the
        # response's headers, so it is read through their buffer.
        self._socket: socket.socket = getattr(channel, "_sock", channel)
        self._socket.settimeout(None)
        self._response = channel._response
        self._output: io.BufferedReader = self._response.raw._fp.fp
        self._terminal = terminal

    def receive(self) -> tuple[int, bytes] | None:
        """The next piece of output and the number of its stream, or None at the end."""
        with engine_errors(self._url):
            if self._terminal:
                data = self._output.read1()
                return (STDOUT, data) if data else None
            header = self._output.read(_FRAME_HEADER.size)
            if len(header) < _FRAME_HEADER.size:
                return None
            stream, size = _FRAME_HEADER.unpack(header)
            return stream, self._output.read(size)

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
        with suppress(NotReady, OSError):
            self.end_input()
        self._response.close()
        self._api.close()


def interact(container: Container, argv: Sequence[str], *, cwd: str, stdout: BinaryIO) -> int:
    """Run a command on this process's own input, and give its exit code."""
    terminal = sys.stdin.isatty() and stdout.isatty()
    env = {"TERM": os.environ.get("TERM", "xterm")} if terminal else {}
    with ExitStack() as stack:
        session = Session(container, argv, cwd=cwd, env=env, terminal=terminal)
        stack.callback(session.close)
        if terminal:
            stack.enter_context(_lend_terminal(session))
        threading.Thread(target=_forward_input, args=(session,), daemon=True).start()
        while frame := session.receive():
            output = sys.stderr.buffer if frame[0] == STDERR else stdout
            output.write(frame[1])
            output.flush()
        return session.exit_code()


def _forward_input(session: Session) -> None:
    with suppress(NotReady, OSError):  # A command may end without reading it all.
        while data := os.read(sys.stdin.fileno(), 1 << 16):
            session.send(data)
        session.end_input()


@contextmanager
def _lend_terminal(session: Session) -> Iterator[None]:
    """Every key, Ctrl-C too, goes to the container, whose terminal keeps the size of this one."""

    def resize(*_: object) -> None:
        session.resize(os.get_terminal_size(sys.stdin.fileno()))

    settings = termios.tcgetattr(sys.stdin)
    handler = signal.signal(signal.SIGWINCH, resize)
    try:
        tty.setraw(sys.stdin, termios.TCSADRAIN)
        resize()
        yield
    finally:
        signal.signal(signal.SIGWINCH, handler)
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)
