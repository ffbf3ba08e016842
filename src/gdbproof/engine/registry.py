"""`--image-cache`: the user's own registry, which spares a new runner the making of images and programs.

An image has the same name there as here, a digest of its inputs, so a stale one is never asked for.
Only the engine talks to the registry. A failure there is a warning, and the image is then made as usual.
"""

import os
import re
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gdbproof.cache import Cache, Entry, digest
from gdbproof.engine.api import engine_errors
from gdbproof.engine.client import OUR_TAG, Engine
from gdbproof.engine.inventory import Inventory
from gdbproof.errors import BadInput, NotReady
from gdbproof.support import progress, secrets
from gdbproof.support.files import GIB, write_atomically
from gdbproof.support.machine import Files, write_tar
from gdbproof.support.tarballs import checked_members

LOGIN_VARIABLE = "GDBPROOF_REGISTRY_LOGIN"
_COMPILED_KINDS = ("simulator", "program")
_ENTRIES = "entries.tar"
# With no host, an engine would choose a public registry.
_REPOSITORY = re.compile(
    r"(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:))(?::[0-9]{1,5})?(?:/[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*)+",
    re.ASCII,
)
# Some registries say "denied" of a repository that nobody has pushed to yet.
_NOT_THERE = re.compile(r"manifest unknown|name unknown|not found|denied", re.IGNORECASE)


@dataclass
class ImageCache:
    repository: str
    may_push: bool = True
    _may_pull: bool = field(default=True, init=False)
    _login: dict[str, str] | None = field(default=None, init=False, repr=False)
    """With none, the SDK takes that of `docker login`."""

    def __post_init__(self) -> None:
        if len(self.repository) > 255 or not _REPOSITORY.fullmatch(self.repository):
            raise BadInput(
                "--image-cache does not name a repository, as HOST[:PORT]/PATH in lower case and with no tag",
                hint=f"name one such as registry.example.org/team/cache; {LOGIN_VARIABLE} takes the login",
            )
        if login := os.environ.get(LOGIN_VARIABLE):
            user, _, password = login.partition(":")
            secrets.learn_variables({"PASSWORD": password})
            if not (user and password):
                raise BadInput(f"{LOGIN_VARIABLE} is not a login", hint="set it to USER:PASSWORD")
            self._login = {"username": user, "password": password}

    def pull(self, engine: Engine, tag: str, title: str) -> bool:
        """Give the engine this image, if the registry has it."""
        if not self._may_pull:
            return False
        repository, name = self.repository, _name(tag)
        try:
            with progress.step(f"pulling {title} from {repository}") as step, engine_errors(engine.url):
                _follow(engine.api.pull(repository, name, True, self._login, decode=True), step.show)
                image_id = engine.image_id(f"{repository}:{name}")
                # It keeps the label of the cache that made it, so `clean` needs this record.
                write_atomically(engine.pulled_record(str(image_id)), "")
                if not engine.image_id(tag):
                    local_name, _, version = tag.rpartition(":")
                    engine.api.tag(f"{repository}:{name}", local_name, version)
                engine.api.remove_image(f"{repository}:{name}")
        except NotReady as error:
            if not _NOT_THERE.search(error.message):
                progress.warn(f"going on without the image cache: {error.message}")
                self._may_pull = self.may_push = False
            return False
        write_atomically(self._record(engine.run.cache, tag), "")
        return True

    def push(self, engine: Engine, tag: str, title: str) -> bool:
        if not self.may_push:
            return False
        repository, name = self.repository, _name(tag)
        try:
            with progress.step(f"pushing {title} to {repository}") as step, engine_errors(engine.url):
                engine.api.tag(tag, repository, name)
                try:
                    _follow(engine.api.push(repository, name, True, self._login, decode=True), step.show)
                finally:
                    engine.api.remove_image(f"{repository}:{name}")
        except NotReady as error:
            progress.warn(f"nothing more is pushed to the image cache: {error.message}")
            self.may_push = False
            return False
        write_atomically(self._record(engine.run.cache, tag), "")
        return True

    def offer(self, engine: Engine, tag: str, title: str) -> None:
        """Push an image that the engine had already, unless the registry has it too."""
        if not self.may_push or self._record(engine.run.cache, tag).exists():
            return
        # A pull is the one way to ask that both engines have.
        if not self.pull(engine, tag, title) and engine.image_id(tag):
            self.push(engine, tag, title)

    @contextmanager
    def sharing_programs(self, engine: Engine, base: str, tools_id: str) -> Iterator[None]:
        """Pull the simulator and programs that were compiled in an image, and push any that the block adds.

        They travel as one more layer on `base`. The cache's own keys decide which of them are used.
        """
        cache, title = engine.run.cache, "the simulator and the programs"
        tag = f"{OUR_TAG}programs:{digest({'tools': tools_id})}"
        record, began = self._record(cache, tag), time.time()
        with cache.lock(f"registry-{record.name}"):
            # `clean` may have removed some since.
            is_whole = record.exists() and set(record.read_text().split()) <= _compiled_entries(cache).keys()
            if not is_whole and self.pull(engine, tag, title):
                write_atomically(record, " ".join(_restore_entries(engine, tag)))
        yield
        with cache.lock(f"registry-{record.name}"):
            shared = record.read_text().split() if record.exists() else []
            entries = _compiled_entries(cache)
            names = [name for name, entry in entries.items() if name in shared or entry.last_used >= began]
            if self.may_push and set(names) - set(shared):
                with _image_of(engine, base, tag, {name: entries[name].folder for name in names}) as is_built:
                    if is_built and self.push(engine, tag, title):
                        write_atomically(record, " ".join(names))

    def _record(self, cache: Cache, tag: str) -> Path:
        """It exists once the registry is known to have the image."""
        return cache.root / "registries" / digest({self.repository: tag})


def _name(tag: str) -> str:
    return tag.removeprefix(OUR_TAG).replace(":", "-")


def _entry_name(entry: Entry) -> str:
    return f"{entry.folder.parent.name}/{entry.folder.name}"


def _compiled_entries(cache: Cache) -> dict[str, Entry]:
    return {_entry_name(entry): entry for kind in _COMPILED_KINDS for entry in cache.entries(kind)}


def _follow(events: Iterable[dict[str, Any]], show: Callable[[str], None]) -> None:
    for event in events:
        if error := event.get("error") or event.get("errorDetail", {}).get("message"):
            raise NotReady(error, hint="check the registry")
        show(event.get("status", ""))


@contextmanager
def _image_of(engine: Engine, base: str, tag: str, folders: dict[str, Path]) -> Iterator[bool]:
    with tempfile.NamedTemporaryFile() as file:
        write_tar(file, folders)
        file.flush()
        context: Files = {
            "Dockerfile": f"FROM {base}\nCOPY {_ENTRIES} /\n".encode(),
            _ENTRIES: Path(file.name),
        }
        try:
            yield engine.build_image(
                tag, context, network=False, watch=lambda _: None, labels={}, arguments={}
            )
        finally:
            Inventory(engine).remove_image(tag)


def _restore_entries(engine: Engine, tag: str) -> list[str]:
    """Copy the image's intact entries into the cache, and remove the image. Returns their names."""
    names = []
    with tempfile.TemporaryDirectory() as scratch:
        archive, unpacked = Path(scratch, _ENTRIES), Path(scratch, "entries")
        with suppress(NotReady, tarfile.TarError, ValueError), engine.container(tag) as container:
            container.get(f"/{_ENTRIES}", archive)
            with tarfile.open(archive) as tar:
                tar.extractall(
                    unpacked, (each for each in checked_members(tar, GIB, 100_000) if each.isfile())
                )
        Inventory(engine).remove_image(tag)
        for kind in _COMPILED_KINDS:
            for entry in filter(None, map(Entry.read, unpacked.glob(f"{kind}/*"))):
                if entry.is_intact():
                    engine.run.cache.adopt(kind, entry)
                    names.append(_entry_name(entry))
    return names
