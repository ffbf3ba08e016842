"""A command that is running in a container: its output, its input and its exit code.

The SDK reads a command's output from the bare socket, and so loses what arrives with the response's headers.
"""

import json
import os
import socket
import struct
from contextlib import suppress

import docker
import docker.errors

from gdbproof.engine.api import engine_errors
from gdbproof.engine.transport import Endpoint
from gdbproof.errors import NotReady

STDOUT, STDERR = 1, 2
_FRAME_HEADER = struct.Struct(">B3xL")
_UPGRADE = {"Content-Type": "application/json", "Connection": "Upgrade", "Upgrade": "tcp"}


class RunningCommand:
    """It has a connection of its own, so its input ends when this process does."""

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
