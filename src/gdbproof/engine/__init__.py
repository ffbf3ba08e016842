"""Images, containers and the embedded engine: the only user of the docker SDK."""

from gdbproof.engine.client import Engine
from gdbproof.engine.container import Container, ContainerOptions
from gdbproof.engine.discovery import EMBEDDED, find_engine, open_engine
from gdbproof.engine.resident import ResidentContainer

__all__ = [
    "EMBEDDED",
    "Container",
    "ContainerOptions",
    "Engine",
    "ResidentContainer",
    "find_engine",
    "open_engine",
]
