"""An interactive command in a container, on this process's own terminal or pipes."""

import os
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import BinaryIO

from gdbproof.engine.command import STDERR, RunningCommand
from gdbproof.engine.container import Container
from gdbproof.errors import NotReady


def interact(container: Container, argv: Sequence[str], *, cwd: str, stdout: BinaryIO) -> int:
    """Run a command on this process's own input, and give its exit code."""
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
