"""What an engine says of itself and of the machine that it runs on."""

from dataclasses import dataclass
from pathlib import Path

from gdbproof.engine.api import engine_errors
from gdbproof.engine.client import Engine


@dataclass(frozen=True)
class EngineHost:
    kernel: str | None
    runtime: str | None
    rootless: bool
    memory: int | None
    storage: Path | None
    """Where its images lie, on its own machine."""


def describe_host(engine: Engine) -> EngineHost:
    with engine_errors(engine.url):
        info = engine.api.info()
    return EngineHost(
        kernel=info.get("KernelVersion"),
        runtime=info.get("DefaultRuntime"),
        # Podman 4.3 says it only in a key of its own.
        rootless=bool(info.get("Rootless")) or "name=rootless" in (info.get("SecurityOptions") or ()),
        memory=info.get("MemTotal"),
        storage=Path(info["DockerRootDir"]) if info.get("DockerRootDir") else None,
    )
