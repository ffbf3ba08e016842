"""What the steps of one run share: the cache, the output folder and, once it is needed, the engine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from gdbproof.cache import Cache
from gdbproof.engine import Engine, open_engine
from gdbproof.engine.discovery import engine_cpu
from gdbproof.engine.registry import ImageCache
from gdbproof.platform import Platform
from gdbproof.report.files import adopt_results
from gdbproof.support import progress
from gdbproof.support.archive import Archive
from gdbproof.support.logs import count_compiles
from gdbproof.support.outputs import Outputs
from gdbproof.support.secrets import mask


@dataclass(frozen=True)
class Log:
    path: Path
    write: Callable[[str], None]


class Workspace:
    def __init__(
        self,
        out: Path,
        *,
        force: bool = False,
        cache: Cache | None = None,
        engine: str | None = None,
        arch: str | None = None,
        archive: Archive | None = None,
        image_cache: ImageCache | None = None,
    ) -> None:
        self.out = out
        self.outputs = Outputs(out, force)
        adopt_results(self.outputs)
        self._cache = cache
        self.archive = archive or Archive()
        self.engine_name = engine
        self.arch = arch
        self.image_cache = image_cache
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.__exit__(*error)  # type: ignore[arg-type]

    def within(self, name: str) -> "Workspace":
        """A workspace for a run of its own, in a subfolder."""
        return Workspace(
            self.out / name,
            force=self.outputs.force,
            cache=self.cache,
            engine=self.engine_name,
            arch=self.arch,
            archive=self.archive,
            image_cache=self.image_cache,
        )

    @cached_property
    def cache(self) -> Cache:
        """Opened on first use, so that a run whose cache is unusable still gets a report."""
        return self._cache or Cache.default()

    @cached_property
    def engine(self) -> Engine:
        return self._resources.enter_context(open_engine(self.engine_name, self.cache))

    @property
    def foreign_cpu(self) -> str | None:
        """The CPU that --arch names, unless that is the engine's own."""
        return self.arch if self.arch and self.arch != engine_cpu(self.engine_name, self.cache) else None

    def platform(self, suite: str) -> Platform:
        """The suite on the CPU that --arch names, or else on the engine's."""
        own, foreign = engine_cpu(self.engine_name, self.cache), self.foreign_cpu
        return Platform(suite, cpu=foreign, cross_from=own) if foreign else Platform(suite, cpu=own)

    @contextmanager
    def step(self, title: str, log_name: str, *, compiles: bool = False) -> Iterator[Log]:
        """A long step whose output goes to logs/NAME.log.

        Its progress is its latest line or, if it `compiles`, a count of the files.
        """
        name = f"logs/{log_name}.log"
        with self.outputs.open_log(name) as file, progress.step(title) as current:
            unfinished, count = "", 0

            def write(text: str) -> None:
                # Only whole lines are written, as a secret could be split between two pieces of output.
                nonlocal unfinished, count
                lines, newline, unfinished = (unfinished + text).rpartition("\n")
                file.write(mask(lines + newline))
                if compiles:
                    count += count_compiles(lines)
                    current.latest = f"{count} files so far; log: {self.out / name}"
                else:
                    current.show(lines)

            try:
                yield Log(self.out / name, write)
            finally:
                file.write(mask(unfinished))
