"""An engine that is slow, hasty or frozen. Most are played by a loopback server."""

import os
import signal
import socket
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from gdbproof.cache import Cache
from gdbproof.engine import Container, open_engine
from gdbproof.errors import NotReady


def frame(text):
    return struct.pack(">B3xL", 1, len(text)) + text


@pytest.fixture
def engine(serve, impatient):
    """A command prints "early" with the headers, runs `engine.meanwhile`, and then prints "late"."""
    state = SimpleNamespace(awake=threading.Event(), meanwhile=lambda: None, ping_seconds=0, pings=0)
    state.awake.set()

    class Handler(BaseHTTPRequestHandler):
        def answer(self, body):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nApi-Version: 1.41\r\n\r\n" + body)

        def do_GET(self):
            state.awake.wait()
            if self.path == "/_ping":
                state.pings += 1
                time.sleep(state.ping_seconds)
            self.answer(b'{"Running": false, "ExitCode": 3}')

        def do_PUT(self):
            state.awake.wait()

        def do_POST(self):
            state.awake.wait()
            self.rfile.read(int(self.headers["Content-Length"]))
            if self.path.endswith("/exec"):
                self.answer(b'{"Id": "command"}')
                return
            self.wfile.write(b"HTTP/1.1 101 UPGRADED\r\n\r\n" + frame(b"early "))
            state.meanwhile()
            state.awake.wait()
            self.wfile.write(frame(b"late"))

    state.container = Container.join(serve(Handler).replace("http:", "tcp:"), "container")
    yield state
    state.awake.set()


def test_output_that_arrives_with_the_headers_is_kept(engine):
    result = engine.container.run(["true"])
    assert (result.exit_code, result.output) == (3, "early late")


def test_a_silent_command_on_a_slow_engine_is_waited_for(engine):
    engine.meanwhile, engine.ping_seconds = lambda: time.sleep(0.5), 0.1
    assert engine.container.run(["true"]).output == "early late"
    assert engine.pings > 1


def test_an_engine_that_freezes_during_a_command(engine, impatient):
    engine.meanwhile = lambda: (engine.awake.clear(), impatient())
    with pytest.raises(NotReady, match="has been silent") as caught:
        engine.container.run(["true"])
    assert "restart the engine" in caught.value.hint

    # What cleans up afterwards fails at once, without a request.
    engine.awake.set()
    with pytest.raises(NotReady, match="has been silent"):
        engine.container.run(["true"])


def test_an_engine_that_freezes_before_an_upload(engine, impatient):
    impatient()
    engine.awake.clear()
    with pytest.raises(NotReady, match="has been silent"):
        engine.container.put("/", {"large": bytes(20_000_000)})


@pytest.mark.engine
def test_a_real_podman_that_is_stopped_during_a_command(base_image, impatient, monkeypatch):
    def stop(_):
        os.kill(service, signal.SIGSTOP)
        impatient()

    with open_engine("embedded", Cache.default()) as podman, socket.socket(socket.AF_UNIX) as probe:
        probe.connect(podman.url.removeprefix("unix://"))
        service, _, _ = struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        with podman.container(base_image) as container:
            try:
                with pytest.raises(NotReady, match="has been silent"):
                    container.run(["sh", "-c", "echo started; sleep 600"], watch=stop)
            finally:
                os.kill(service, signal.SIGCONT)
                monkeypatch.undo()
