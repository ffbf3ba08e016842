"""Connections to an engine over a Unix socket, TCP, TLS or ssh, which notice when the engine freezes.

A command or a large import may rightly be silent for a long time. So a connection that has waited for a
while pings the engine on a second one, and gives up only if that gets no answer either.

The SDK's own transports cannot do this. Its ssh transport also logs in anew for every request, overrides the
port of the user's ssh configuration and drops ssh's reason for failing.
"""

import math
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import IO, Any, cast
from urllib.parse import urlsplit

import requests.adapters
import urllib3

CONNECT_SECONDS = 15
SILENCE_SECONDS = 10
"""How long a connection waits before it pings the engine."""
PING_SECONDS = 50
"""How long the engine then has to answer. A ping needs no lock or disk, so even a busy engine is in time."""

# Nobody is there to answer a prompt, and a machine that falls silent must end the run.
_SSH_OPTIONS = ("-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=15")
_frozen: set[str] = set()
"""The engines that were found frozen. The requests that clean up after a run must not each wait again."""


def is_frozen(url: str) -> bool:
    return url in _frozen


@dataclass(frozen=True)
class Endpoint:
    url: str
    tls: ssl.SSLContext | None = None

    @property
    def http_server(self) -> tuple[str, int | None]:
        """The name and port for the Host header."""
        parts = urlsplit(self.url)
        return ("localhost", None) if parts.scheme in ("unix", "ssh") else (str(parts.hostname), parts.port)

    def connect(self, *, watched: bool = True) -> "EngineSocket":
        if is_frozen(self.url):
            raise _FrozenError
        parts = urlsplit(self.url)
        try:
            if parts.scheme == "unix":
                connection = _connect_unix("/" + f"{parts.netloc}{parts.path}".lstrip("/"))
            elif parts.scheme == "ssh":
                connection = _connect_ssh(self.url)
            else:
                connection = _connect_tcp(str(parts.hostname), parts.port, self.tls)
        except OSError as error:
            raise ConnectionError from error  # Not to be taken for a fault of this machine's files.
        connection.endpoint = self if watched else None
        return connection

    def send(
        self, connection: socket.socket, method: str, path: str, headers: Mapping[str, str], body: str = ""
    ) -> HTTPResponse:
        """One request without the SDK, on a connection that the caller keeps."""
        http = HTTPConnection(*self.http_server)
        http.sock = connection
        prefix = "" if self.url.startswith(("unix:", "ssh:")) else urlsplit(self.url).path.rstrip("/")
        http.request(method, prefix + path, body or None, headers)
        return http.getresponse()

    def ping(self, seconds: float | None = None) -> tuple[HTTPResponse, bytes]:
        """The response, and the start of its body. With no limit, waits until the engine counts as frozen."""
        with closing(self.connect(watched=seconds is None)) as connection:
            connection.settimeout(seconds)
            with self.send(connection, "GET", "/_ping", {}) as response:
                return response, response.read(200)

    def answers_by(self, deadline: float) -> bool:
        with suppress(OSError, HTTPException):
            return bool(self.ping(max(deadline - time.monotonic(), 0.1)))
        return False


class _FrozenError(ConnectionError):
    def __init__(self) -> None:
        super().__init__(f"it has been silent for {SILENCE_SECONDS + PING_SECONDS:g} s")


class EngineSocket(socket.socket):
    """Its timeout limits one wait, as on any socket. A frozen engine ends the wait sooner."""

    endpoint: Endpoint | None = None
    _limit = math.inf

    def settimeout(self, value: float | None) -> None:
        self._limit = value or math.inf
        super().settimeout(min(self._limit, SILENCE_SECONDS))

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        return self._wait_for(partial(super().recv_into, *arguments, **options))

    def sendall(self, data: Any, flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._wait_for(partial(self.send, rest, flags)) :]

    def _wait_for(self, transfer: Callable[[], int]) -> int:
        began, deadline = time.monotonic(), math.inf
        while not (self.endpoint and is_frozen(self.endpoint.url)):
            try:
                return transfer()
            except TimeoutError as error:
                if error.errno or time.monotonic() - began >= self._limit:  # With an errno, TCP gave up.
                    raise
            if self.endpoint:
                # Counted from the first ping, since this process may itself have been stopped until now.
                deadline = min(deadline, time.monotonic() + PING_SECONDS)
                if self.endpoint.answers_by(deadline):
                    deadline = math.inf
                elif time.monotonic() >= deadline:
                    _frozen.add(self.endpoint.url)
        raise _FrozenError


class _TlsSocket(EngineSocket, ssl.SSLSocket):
    pass


class _SshSocket(EngineSocket):
    """If ssh fails, its reason is the error, and not the closed connection that follows."""

    stderr: IO[bytes]
    _has_received = False

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        size = 0
        with suppress(ConnectionResetError):
            size = super().recv_into(*arguments, **options)
        if not (size or self._has_received):
            raise self._failure()
        self._has_received = True
        return size

    def sendall(self, data: Any, flags: int = 0) -> None:
        with suppress(BrokenPipeError, ConnectionResetError):
            return super().sendall(data, flags)
        raise self._failure()

    def _failure(self) -> ConnectionError:
        self.stderr.seek(0)
        lines = self.stderr.read().decode(errors="replace").strip().splitlines()
        return ConnectionError(lines[-1] if lines else "ssh closed the connection")


def _connect_unix(path: str) -> EngineSocket:
    connection = EngineSocket(socket.AF_UNIX)
    try:
        connection.settimeout(None)
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def _connect_tcp(name: str, port: int | None, tls: ssl.SSLContext | None) -> EngineSocket:
    plain = socket.create_connection((name, port), CONNECT_SECONDS)
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection: EngineSocket
    if tls:
        tls.sslsocket_class = _TlsSocket
        connection = cast(
            _TlsSocket, tls.wrap_socket(plain, server_hostname=name, do_handshake_on_connect=False)
        )
        socket.socket.settimeout(connection, PING_SECONDS)  # The handshake is one wait, with no pings.
        connection.do_handshake()
    else:
        connection = EngineSocket(fileno=plain.detach())
    connection.settimeout(None)
    return connection


def _connect_ssh(url: str) -> EngineSocket:
    """As the docker command does it."""
    near_end, far_end = socket.socketpair()
    connection = _SshSocket(fileno=near_end.detach())
    connection.stderr = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the socket
    connection.settimeout(None)
    with far_end:
        # It ends when this end closes. In a session of its own, it outlives Ctrl-C, so that containers can
        # still be removed.
        subprocess.Popen(
            ["ssh", *_SSH_OPTIONS, "--", url, "docker system dial-stdio"],
            stdin=far_end.fileno(),
            stdout=far_end.fileno(),
            stderr=connection.stderr,
            start_new_session=True,
        )
    return connection


class EngineAdapter(requests.adapters.HTTPAdapter):
    """Sends the SDK's requests over these connections."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()

        class Connection(urllib3.connection.HTTPConnection):
            def connect(self) -> None:
                self.sock = endpoint.connect()
                self.sock.settimeout(self.timeout)

        self._pool = urllib3.HTTPConnectionPool(*endpoint.http_server, maxsize=10)
        self._pool.ConnectionCls = Connection

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> urllib3.HTTPConnectionPool:
        return self._pool

    def close(self) -> None:
        super().close()
        self._pool.close()
