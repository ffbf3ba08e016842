"""A running container. Files go in and out through the API, so the engine may be anywhere."""

import shutil
import tarfile
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import docker
import docker.errors

from gdbproof.engine.api import connect, engine_errors, find_endpoint
from gdbproof.engine.command import RunningCommand
from gdbproof.errors import NotReady
from gdbproof.support.files import MIB
from gdbproof.support.machine import Files, Machine, write_tar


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
    def join(cls, url: str, container_id: str) -> "Container":
        """Use a container that another process of this run has started."""
        return cls(connect(url), url, container_id)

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
            with engine_errors(self.url):
                self._api.put_archive(self.id, "/", archive)

    def get(self, path: str, destination: Path) -> None:
        with tempfile.TemporaryFile(dir=destination.parent) as archive:
            with engine_errors(self.url):
                # The SDK's get_archive chokes on a header that Podman sends for names with ~ or accents.
                address = f"{self._api.base_url}/v{self._api.api_version}/containers/{self.id}/archive"
                with self._api.get(address, params={"path": path}, stream=True) as response:
                    if not response.ok:
                        raise docker.errors.APIError(path, response, response.text)
                    archive.writelines(response.iter_content(MIB))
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
