"""An engine behind ssh, reached as the docker command reaches it.

The SDK's own ssh transport has no time limit, logs in anew for every request, overrides the port of the
user's ssh configuration and drops ssh's reason for failing.
"""

import socket
import subprocess
import tempfile
from typing import Any

import requests
from docker.transport.basehttpadapter import BaseHTTPAdapter
from urllib3.connection import HTTPConnection
from urllib3.connectionpool import HTTPConnectionPool

# Nobody is there to answer a prompt, and a host that falls silent must end the run.
_OPTIONS = ("-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=15")


class SshAdapter(BaseHTTPAdapter):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._complaints = complaints = tempfile.TemporaryFile()  # noqa: SIM115 - closed by close()

        class Connection(HTTPConnection):
            def connect(self) -> None:
                self.sock, far_end = socket.socketpair()
                self.sock.settimeout(self.timeout)
                with far_end:
                    # It ends when this end closes. In a session of its own, it outlives Ctrl-C, so that
                    # containers can still be removed.
                    subprocess.Popen(
                        ["ssh", *_OPTIONS, "--", url, "docker system dial-stdio"],
                        stdin=far_end.fileno(),
                        stdout=far_end.fileno(),
                        stderr=complaints,
                        start_new_session=True,
                    )

        self._pool = HTTPConnectionPool("localhost", maxsize=4)
        self._pool.ConnectionCls = Connection

    def get_connection(self, url: str | bytes, proxies: object = None) -> HTTPConnectionPool:
        return self._pool

    def send(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            return super().send(*arguments, **options)
        except requests.ConnectionError:
            if self._complaints.closed:  # A timer's request can outlast the run.
                raise
            self._complaints.seek(0)
            if not (said := self._complaints.read().decode(errors="replace").strip().splitlines()):
                raise
        # Raised out here, what ssh said is the root cause, and not the closed connection that followed.
        raise ConnectionError(said[-1])

    def close(self) -> None:
        super().close()
        self._pool.close()
        self._complaints.close()
