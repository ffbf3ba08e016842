"""What the steps of one run share: the cache, the output folder and, once it is needed, the engine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from gdbproof.cache import Cache
from gdbproof.engine import Engine, open_engine
from gdbproof.support import progress
from gdbproof.support.archive import Archive


@dataclass(frozen=True)
class Log:
    path: Path
    write: Callable[[str], None]


class Workspace:
    def __init__(
        self,
        out: Path,
        *,
        cache: Cache | None = None,
        engine: str | None = None,
        archive: Archive | None = None,
    ) -> None:
        self.out = out
        self.cache = cache or Cache.default()
        self.archive = archive or Archive()
        self.engine_name = engine
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.__exit__(*error)  # type: ignore[arg-type]

    @cached_property
    def engine(self) -> Engine:
        return self._resources.enter_context(open_engine(self.engine_name, self.cache))

    @contextmanager
    def step(self, title: str, log_name: str) -> Iterator[Log]:
        """A long step whose output goes to logs/NAME.log, and whose latest line shows as progress."""
        path = self.out / "logs" / f"{log_name}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", buffering=1) as file, progress.step(title) as current:

            def write(text: str) -> None:
                file.write(text)
                current.show(text)

            yield Log(path, write)
