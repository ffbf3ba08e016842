"""An engine that is slow, hasty or frozen, played by a loopback server."""

import struct
import threading
import time
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from gdbproof.engine import Container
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
    engine.meanwhile, engine.ping_seconds = lambda: time.sleep(0.8), 0.1
    assert engine.container.run(["true"]).output == "early late"
    assert engine.pings > 2


def test_an_engine_that_freezes_during_a_command(engine):
    engine.meanwhile = engine.awake.clear
    with pytest.raises(NotReady, match="has been silent") as caught:
        engine.container.run(["true"])
    assert "restart the engine" in caught.value.hint

    # What cleans up afterwards fails at once, without a request.
    engine.awake.set()
    with pytest.raises(NotReady, match="has been silent"):
        engine.container.run(["true"])


def test_an_engine_that_freezes_before_an_upload(engine):
    engine.awake.clear()
    with pytest.raises(NotReady, match="has been silent"):
        engine.container.put("/", {"large": bytes(20_000_000)})
