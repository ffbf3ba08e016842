"""The compiler cache as one file, for a CI system to keep between jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdbproof.build.tree import COMPILER_CACHE
from gdbproof.support import progress
from gdbproof.support.machine import Machine


@contextmanager
def carried_in(file: Path | None, machine: Machine) -> Iterator[None]:
    """Restore the cache from `file` if that exists, and save it there after a build that succeeds."""
    if file and file.is_file():
        with progress.step("restoring the compiler cache"):
            machine.put("/tmp", {"ccache.tar": file})
            # ccache checks each entry as it reads it, so what a damaged file did give is safe to use.
            if not machine.run(["tar", "-xf", "/tmp/ccache.tar", "-C", COMPILER_CACHE, "--no-same-owner"]).ok:
                progress.warn(f"{file} is not a whole compiler cache; it is left as it is, and not saved to")
                file = None
    yield
    if file:
        with progress.step("saving the compiler cache"):
            # Status 1 means that another build wrote to the cache meanwhile.
            if machine.run(["tar", "-cf", "/tmp/ccache.tar", "-C", COMPILER_CACHE, "."]).exit_code > 1:
                progress.warn("could not pack the compiler cache; is the engine's disk full?")
                return
            file.parent.mkdir(parents=True, exist_ok=True)
            partial = file.with_name(f".{file.name}.partial")
            machine.get("/tmp/ccache.tar", partial)
            partial.replace(file)
