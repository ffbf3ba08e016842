"""Images, containers and the embedded engine: the only user of the docker SDK."""

from gdbproof.engine.client import Engine
from gdbproof.engine.container import Container, ContainerOptions
from gdbproof.engine.discovery import EMBEDDED, find_engine, open_engine

__all__ = ["EMBEDDED", "Container", "ContainerOptions", "Engine", "find_engine", "open_engine"]
