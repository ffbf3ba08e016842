"""The kept build tree, a volume in which make compiles only what changed, and the record of its last build.

/work/pristine is the unpacked source, /work/src the same with patches, and /work/build the objects.
/work/state.json says what they were made from. It is absent while they change, so the next build
starts afresh after one that was killed.
"""

import re
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from gdbproof.build import quick
from gdbproof.build.plan import SCRIPTS
from gdbproof.cache import Cache
from gdbproof.containers import images
from gdbproof.engine import Container, ContainerOptions
from gdbproof.errors import BadInput
from gdbproof.recipe import load_recipe
from gdbproof.support import progress
from gdbproof.support.files import replacing, write_atomically
from gdbproof.support.machine import Machine
from gdbproof.workspace import Workspace

SOURCE, BUILD, STAGE, COMPILER_CACHE = "/work/src", "/work/build", "/work/stage", "/ccache"
CCACHE_ENVIRONMENT = {"CCACHE_DIR": COMPILER_CACHE, "CCACHE_MAXSIZE": "5G"}
"""For every build that mounts the engine's ccache volume, since each trims it to its own limit."""
_ENVIRONMENT = quick.ENVIRONMENT | CCACHE_ENVIRONMENT | {"CCACHE_COMPILERCHECK": "cat /gdbproof/compilers"}
# Dependency lists leave out system headers, so their packages' versions count as part of the compiler's.
_LIST_COMPILERS = "dpkg-query --show '*-dev' 'binutils*' 'clang*' 'g++*' 'gcc*' >/gdbproof/compilers"


class LastBuild(msgspec.Struct, frozen=True):
    """For `verify RECIPE`, `shell --build` and the reason for a rebuild."""

    inputs: dict[str, str]
    """The key of its artifact, which is in the cache only if the build succeeded."""
    tree: str
    keep: bool
    environment: dict[str, str] = {}
    superseded: bool = False
    """A later build began, and ended before it knew its inputs: its patch was refused, say."""

    @property
    def image(self) -> str:
        return self.inputs["image"]


def build_name(workspace: Workspace, recipe_name: str) -> str:
    """A cross build has a record and a tree of its own."""
    return f"{recipe_name}-{cpu}" if (cpu := workspace.foreign_cpu) else recipe_name


def build_command(workspace: Workspace, recipe: str) -> str:
    return f"gdbproof build {recipe}" + (f" --arch {cpu}" if (cpu := workspace.foreign_cpu) else "")


def _record(cache: Cache, recipe_name: str) -> Path:
    return cache.root / "last" / f"{recipe_name}.json"


def last_build(cache: Cache, recipe_name: str) -> LastBuild | None:
    try:
        return msgspec.json.decode(_record(cache, recipe_name).read_bytes(), type=LastBuild)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def last_builds(cache: Cache) -> dict[str, LastBuild]:
    names = sorted(path.stem for path in cache.root.glob("last/*.json"))
    return {name: build for name in names if (build := last_build(cache, name))}


def record_build(cache: Cache, recipe_name: str, build: LastBuild) -> None:
    write_atomically(_record(cache, recipe_name), msgspec.json.encode(build).decode())


def supersede_last_build(cache: Cache, recipe_name: str) -> None:
    """A new build begins. However it ends, the earlier one's artifact must not pass for its result."""
    if last := last_build(cache, recipe_name):
        record_build(cache, recipe_name, msgspec.structs.replace(last, superseded=True))


@contextmanager
def open_tree(workspace: Workspace, name: str, image: str, env: Mapping[str, str]) -> Iterator[Container]:
    """A container of the toolchain image on the tree `name`, with no network, for one run at a time."""
    engine = workspace.engine
    with workspace.cache.lock(f"tree-{name}", f"the build tree {name}"):
        options = ContainerOptions(
            volumes={"/work": engine.volume(f"tree-{name}"), COMPILER_CACHE: engine.volume("ccache")},
            env={**_ENVIRONMENT, **env},
        )
        with engine.container(image, options) as container:
            container.put("/gdbproof", SCRIPTS)
            container.run(["sh", "-c", _LIST_COMPILERS])
            yield container


# Manual edits must not reach an artifact, so state.json is put back only if there were none.
_SET_STATE_ASIDE = "mv /work/state.json /gdbproof/; touch /gdbproof/arrived"
_RESTORE_STATE = """
[ -z "$(find /work/*/ -cnewer /gdbproof/arrived -print -quit)" ] || exit 1
mv /gdbproof/state.json /work/
exit 0
"""


@contextmanager
def open_last_tree(workspace: Workspace, recipe: str, packages: Sequence[str]) -> Iterator[Container]:
    """The tree of the recipe's last build, with these packages for an interactive shell."""
    name = build_name(workspace, load_recipe(recipe).name)
    hint = f"run `{build_command(workspace, recipe)} --keep`"
    missing = BadInput(f"there is no build tree of {name}", hint=hint)
    last = last_build(workspace.cache, name)
    if not (last and workspace.engine.image_id(last.image)):
        raise missing
    image = images.derive("packages", images.UserImage(last.image), packages=packages)
    with open_tree(workspace, last.tree, images.ensure(workspace, image), last.environment) as container:
        if not container.run(["test", "-d", BUILD]).ok:
            raise missing
        container.run(["sh", "-c", _SET_STATE_ASIDE])
        yield container
        if not container.run(["sh", "-c", _RESTORE_STATE]).ok:
            progress.say(
                "the tree was changed by hand, so the next build starts afresh; --patch keeps a change"
            )


@contextmanager
def saved_compiler_cache(file: Path | None, machine: Machine) -> Iterator[None]:
    """Restore ccache's files from `file` if that exists, and save them there after a build that succeeds."""
    if file and file.exists() and not _is_compiler_cache(file):
        progress.warn(f"{file} is not a whole compiler cache; it is left as it is, and not saved to")
        file = None
    if file and file.exists():
        with progress.step("restoring the compiler cache"):
            machine.put("/tmp", {"ccache.tar": file})
            # ccache checks each entry as it reads it, so a damaged file cannot spoil the build.
            if not machine.run(["tar", "-xf", "/tmp/ccache.tar", "-C", COMPILER_CACHE, "--no-same-owner"]).ok:
                progress.warn(f"could not unpack {file}; it is left as it is, and not saved to")
                file = None
    yield
    if file:
        with progress.step("saving the compiler cache"):
            # Status 1 means that another build wrote to the cache meanwhile.
            if machine.run(["tar", "-cf", "/tmp/ccache.tar", "-C", COMPILER_CACHE, "."]).exit_code > 1:
                progress.warn("could not pack the compiler cache; is the engine's disk full?")
                return
            with replacing(file) as partial:
                machine.get("/tmp/ccache.tar", partial)


def _is_compiler_cache(file: Path) -> bool:
    """Any other tar file is the user's own, and must not be replaced."""
    with suppress(OSError, EOFError, tarfile.TarError), tarfile.open(file, "r:") as tar:
        return any(re.fullmatch(r"\./[0-9a-f]/(?:[0-9a-f]/)?stats", member.name) for member in tar)
    return False
