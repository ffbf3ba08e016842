"""Debian's docker-registry on loopback, for `new_runner` and for the tests of --image-cache."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gdbproof.support import localtools


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def server(argv: Sequence[str | Path], port: int, log: Path) -> Iterator[None]:
    """Run a server for the length of the block, which starts once it listens."""
    with log.open("wb") as output, subprocess.Popen(argv, stdout=output, stderr=output) as process:
        try:
            while True:
                assert process.poll() is None, log.read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


@contextmanager
def loopback_registry(folder: Path, **more_settings: object) -> Iterator[str]:
    """Gives a repository's name. The registry's storage and log go in `folder`."""
    localtools.require({"docker-registry": "docker-registry"}, "to try --image-cache")
    port = free_port()
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder / "registry")}},
        "http": {"addr": f"127.0.0.1:{port}"},
        **more_settings,
    }
    (folder / "registry.yml").write_text(json.dumps(settings))
    with server(["docker-registry", "serve", folder / "registry.yml"], port, folder / "registry.log"):
        yield f"127.0.0.1:{port}/team/cache"
