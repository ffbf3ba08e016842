"""One run's use of an engine. All that it creates is labelled, so that cleaning touches nothing else."""

import fcntl
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import docker.errors

from gdbproof.cache import Cache
from gdbproof.engine.api import connect, engine_errors
from gdbproof.engine.container import Container, ContainerOptions
from gdbproof.engine.resident import ResidentContainer
from gdbproof.errors import NotReady
from gdbproof.platform import dpkg_cpu, local_cpu
from gdbproof.support.files import sha256
from gdbproof.support.machine import Files, write_tar

CACHE_LABEL = "gdbproof.cache"
RUN_LABEL = "gdbproof.run"
DATE_LABEL = "gdbproof.date"
# A user's image on top of ours inherits the label, so the name must be ours too.
OUR_TAG = "localhost/gdbproof-"
NO_NEW_PRIVILEGES = "no-new-privileges"
# As process 1, a waiting shell also reaps the orphans that debugging leaves.
_IDLE = ["sh", "-c", "while :; do sleep 3600 & wait; done"]
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


@dataclass(frozen=True)
class Run:
    """Each live run holds a lock, which the kernel frees however the run ends."""

    cache: Cache
    id: str

    @classmethod
    @contextmanager
    def begin(cls, cache: Cache) -> Iterator["Run"]:
        run = cls(cache, uuid.uuid4().hex[:8])
        path = run._lock_path(run.id)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield run
            finally:
                path.unlink(missing_ok=True)

    def has_ended(self, run_id: str) -> bool:
        """Whether another run on this cache is over."""
        path = self._lock_path(run_id)
        try:
            with path.open() as lock:
                # Shared, so that two that test it at once do not take each other for the run.
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except FileNotFoundError:
            return True
        path.unlink(missing_ok=True)
        return True

    def _lock_path(self, run_id: str) -> Path:
        return self.cache.root / "locks" / f"run-{run_id}.lock"


def image_use(tag: str) -> str:
    """The name of the cache's lock that marks this image as in use."""
    return f"image-{sha256(tag.encode())[:20]}"


@dataclass(frozen=True)
class EngineInfo:
    """What an engine says of itself and of the machine that it runs on."""

    cpu: str
    """In the engine's own spelling."""
    kernel: str | None
    runtime: str | None
    rootless: bool
    apparmor: bool
    memory: int | None
    storage: Path | None
    """The folder of its images, on its own machine."""


def is_podman_before(description: str, version: tuple[int, int]) -> bool:
    found = re.match(r"Podman ([0-9]{1,9})\.([0-9]{1,9})", description)
    return found is not None and (int(found[1]), int(found[2])) < version


class Engine:
    def __init__(self, url: str, run: Run, *, is_embedded: bool = False) -> None:
        self.url = url
        self.is_embedded = is_embedded
        self.run = run
        self.api = connect(url)

    @cached_property
    def description(self) -> str:
        """For example "Podman 4.3.1"."""
        with engine_errors(self.url):
            # To answer /version, Podman first asks the package manager about each of its helpers.
            if podman := self.api.get(f"{self.api.base_url}/_ping").headers.get("Libpod-Api-Version"):
                return f"Podman {podman}"
            return f"Docker {self.api.version()['Version']}"

    @cached_property
    def info(self) -> EngineInfo:
        with engine_errors(self.url):
            info = self.api.info()
        security = info.get("SecurityOptions") or ()
        return EngineInfo(
            cpu=info["Architecture"],
            kernel=info.get("KernelVersion"),
            runtime=info.get("DefaultRuntime"),
            # Podman 4.3 says it only in a key of its own.
            rootless=bool(info.get("Rootless")) or "name=rootless" in security,
            apparmor="name=apparmor" in security,
            memory=info.get("MemTotal"),
            storage=Path(info["DockerRootDir"]) if info.get("DockerRootDir") else None,
        )

    @property
    def cpu(self) -> str:
        """By dpkg's name."""
        return local_cpu() if self.is_embedded else dpkg_cpu(self.info.cpu)

    @property
    def is_remote(self) -> bool:
        return not self.url.startswith("unix:")

    def image_id(self, tag: str) -> str | None:
        self.run.cache.use(image_use(tag))
        with engine_errors(self.url), suppress(docker.errors.NotFound):
            return str(self.api.inspect_image(tag)["Id"])  # type: ignore[no-untyped-call]
        return None

    def pulled_record(self, image_id: str) -> Path:
        """It exists if this cache pulled that image."""
        return self.run.cache.root / "registries" / "pulled" / image_id.removeprefix("sha256:")

    def image_date(self, tag: str) -> str:
        """The day on which its packages were up to date. For the user's image, the day it was made."""
        with engine_errors(self.url):
            image = self.api.inspect_image(tag)  # type: ignore[no-untyped-call]
        return str((image["Config"].get("Labels") or {}).get(DATE_LABEL) or image.get("Created", "")[:10])

    def import_image(self, tarball: Path, tag: str, labels: Mapping[str, str]) -> None:
        changes = [
            f"LABEL {name}={value}" for name, value in {CACHE_LABEL: self.run.cache.id, **labels}.items()
        ]
        with engine_errors(self.url):
            # Podman 4 ignores the separate tag argument; both engines take a tag in the repository's name.
            reply = self.api.import_image_from_file(str(tarball), repository=tag, changes=changes)
        if not self.image_id(tag):
            raise NotReady(f"the engine did not import {tag}: {reply}", hint="check the engine's disk space")

    def build_image(
        self,
        tag: str,
        context: Files,
        *,
        network: bool,
        watch: Callable[[str], None],
        labels: Mapping[str, str],
        arguments: Mapping[str, str],
    ) -> bool:
        """Build the context's Dockerfile, and say whether that worked."""
        proxies = {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}
        with tempfile.TemporaryFile() as archive:
            write_tar(archive, context)
            archive.seek(0)
            with engine_errors(self.url):
                for event in self.api.build(
                    fileobj=archive,
                    custom_context=True,
                    tag=tag,
                    labels={CACHE_LABEL: self.run.cache.id, **labels},
                    network_mode="host" if network else "none",
                    buildargs={**proxies, **arguments},
                    nocache=True,
                    rm=True,
                    forcerm=True,
                    decode=True,
                ):
                    watch(event.get("stream") or event.get("error") or "")
        return self.image_id(tag) is not None

    def volume(self, purpose: str) -> str:
        """The name of this cache's volume for a purpose; it is made if it is missing."""
        name = f"gdbproof-{self.run.cache.id}-{purpose}"
        self.run.cache.use(purpose)
        with engine_errors(self.url), self.run.cache.lock("volumes"):
            try:
                self.api.inspect_volume(name)
            except docker.errors.NotFound:
                self.api.create_volume(name, labels={CACHE_LABEL: self.run.cache.id})
        return name

    @contextmanager
    def container(self, image: str, options: ContainerOptions | None = None) -> Iterator[Container]:
        """A container of an image that the engine already has; nothing is pulled for it."""
        options = options or ContainerOptions()
        if options.volumes:
            self.remove_leftovers()  # A run that was killed just now may still be compiling in them.
        settings = {"network_mode": "host" if options.network else "none", **options.host_config}
        volumes = [f"{name}:{folder}" for folder, name in options.volumes.items()]
        settings["binds"] = [*settings.get("binds", ()), *volumes]
        if self._stacks_apparmor_labels(settings):
            settings["security_opt"] = [
                each for each in settings["security_opt"] if each != NO_NEW_PRIVILEGES
            ]
        annotations = settings.pop("annotations", None)  # The API has them, but the SDK does not.
        with engine_errors(self.url):
            host_config = self.api.create_host_config(**settings)
            host_config["Annotations"] = annotations
            container_id = self.api.create_container(
                image,
                entrypoint=_IDLE,
                user="0",
                environment={"LC_ALL": "C.UTF-8", **options.env},
                labels={CACHE_LABEL: self.run.cache.id, RUN_LABEL: self.run.id},
                host_config=host_config,
                stop_signal="SIGKILL",
            )["Id"]
        try:
            with engine_errors(self.url):
                self.api.start(container_id)
                # Only an image that rests on our Debian has this label.
                is_debian = DATE_LABEL in self.api.inspect_container(container_id)["Config"]["Labels"]
            kind = ResidentContainer if is_debian else Container
            with closing(kind(self.api, self.url, container_id)) as container:
                yield container
        finally:
            self.remove_container(container_id)

    def _stacks_apparmor_labels(self, settings: Mapping[str, Any]) -> bool:
        """Under no-new-privileges, crun labels a container "containers-default-...//&crun".

        That profile's rules for ptrace and signals then match no peer (container-libs issue 805).
        """
        if self.is_embedded or NO_NEW_PRIVILEGES not in settings.get("security_opt", ()):
            return False
        runtime = settings.get("runtime") or self.info.runtime or ""
        return self.info.apparmor and not self.info.rootless and "crun" in runtime

    def containers(self) -> dict[str, str]:
        """The ids of this cache's containers, each with its run's."""
        with engine_errors(self.url):
            ours = self.api.containers(all=True, filters={"label": f"{CACHE_LABEL}={self.run.cache.id}"})
        # A user's container of one of our images inherits the cache label, but has no run label.
        return {each["Id"]: each["Labels"][RUN_LABEL] for each in ours if RUN_LABEL in each["Labels"]}

    def remove_leftovers(self, *, own: bool = False) -> int:
        """Remove the containers of this cache's dead runs, and with `own` this run's too."""
        runs = self.containers()
        dead = [each for each, run in runs.items() if (own and run == self.run.id) or self.run.has_ended(run)]
        for container_id in dead:
            self.remove_container(container_id)
        return len(dead)

    def remove_container(self, container_id: str) -> None:
        # If the engine is gone, the error that says so is already on its way.
        with suppress(NotReady), engine_errors(self.url):
            self.api.remove_container(container_id, force=True, v=True)
