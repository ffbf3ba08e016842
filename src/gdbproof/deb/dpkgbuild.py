"""dpkg-buildpackage in a clean container: only the declared build dependencies, and no network."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from debian.changelog import Changelog
from debian.deb822 import Changes, Deb822

from gdbproof.cache import Inputs
from gdbproof.causes.explain import explain_file
from gdbproof.containers import images
from gdbproof.containers.apt import repository_files
from gdbproof.engine import ContainerOptions
from gdbproof.errors import BuildFailed, GdbproofError, NotReady
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine
from gdbproof.workspace import Workspace

_CCACHE = "/ccache"
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# With CCACHE_DEPEND, a miss costs no extra run of the preprocessor.
_CCACHE_ENVIRONMENT = {"PATH": f"/usr/lib/ccache:{_PATH}", "CCACHE_DIR": _CCACHE, "CCACHE_DEPEND": "1"}
_ERROR_LINE = re.compile(r"\berror: |^make\S*: \*\*\* |CMake Error|undefined reference")


@dataclass(frozen=True)
class SourceTree:
    folder: Path
    """Laid over the unpacked tarballs; it holds debian/ at least."""
    tarballs: Mapping[str, Path] = field(default_factory=dict)
    """The upstream tarballs by Debian's names: NAME_VERSION.orig.tar.xz, NAME_VERSION.orig-PART.tar.gz."""

    @cached_property
    def changelog(self) -> Changelog:
        return Changelog((self.folder / "debian/changelog").read_bytes(), max_blocks=1)

    @property
    def control(self) -> Deb822:
        """The source paragraph of debian/control."""
        return Deb822((self.folder / "debian/control").read_bytes())

    @cached_property
    def inputs(self) -> Inputs:
        """The digest of every file, for a cache's key."""
        files = {str(path.relative_to(self.folder)): path for path in self.folder.rglob("*")}
        return {name: sha256(path) for name, path in {**files, **self.tarballs}.items() if path.is_file()}


@dataclass(frozen=True)
class BuildSettings:
    jobs: int = 1
    arguments: Sequence[str] = ("--build=full", "-sa")
    """For dpkg-buildpackage."""
    env: Mapping[str, str] = field(default_factory=dict)
    ccache: bool = False
    folder: str = "/build"
    log_name: str = "dpkg-buildpackage"


def builder_image(
    tree: SourceTree,
    suite: str,
    archive: Archive,
    *,
    profiles: Sequence[str] = (),
    extra_packages: Sequence[Path] = (),
) -> images.Image:
    """The suite with build-essential and the tree's build dependencies, which `extra_packages` may supply."""
    image = images.derive(
        "packages", images.platform_image(Platform(suite), archive), packages=["build-essential", "ccache"]
    )
    if extra_packages:
        files = repository_files(extra_packages)
        image = images.derive(
            "local-packages", image, files=files, network=False, repository="build-packages"
        )
    # No other field goes into the image, so a change elsewhere in debian/control does not rebuild it.
    fields = {name: value for name, value in tree.control.items() if name.lower().startswith("build-")}
    control = Deb822({"Source": "build-dependencies", **fields}).dump()
    return images.derive("build-dependencies", image, files={"control": control.encode()}, profiles=profiles)


def build_packages(
    workspace: Workspace, tree: SourceTree, image: images.Image, settings: BuildSettings, destination: Path
) -> Path:
    """Build the tree; copy the .changes file and all that it lists into `destination`, and return it."""
    tag = images.ensure(workspace, image)
    name = f"{tree.changelog.package} {tree.changelog.version}"
    volumes = {_CCACHE: workspace.engine.volume("ccache")} if settings.ccache else {}
    env = _CCACHE_ENVIRONMENT if settings.ccache else {"PATH": _PATH}
    source = f"{settings.folder}/{tree.changelog.package}-{tree.changelog.upstream_version}"
    with (
        workspace.engine.container(tag, ContainerOptions(volumes=volumes)) as container,
        workspace.step(f"building the packages of {name}", settings.log_name) as log,
    ):

        def run(argv: Sequence[str], cwd: str = settings.folder) -> None:
            if not container.run(argv, cwd=cwd, env={**env, **settings.env}, watch=log.write).ok:
                raise _build_failure(name, log.path)

        container.run(["mkdir", "--parents", source])
        container.put(settings.folder, tree.tarballs)
        for tarball in tree.tarballs:
            component = re.search(r"\.orig-([A-Za-z0-9-]+)\.tar", tarball)
            run(_unpack_command(tarball, f"{source}/{component[1]}" if component else source))
        # As dpkg-source does, drop any packaging that came with upstream's tarball.
        run(["rm", "--recursive", "--force", f"{source}/debian"])
        container.put(source, {path.name: path for path in tree.folder.iterdir()})
        run(["dpkg-buildpackage", "--no-sign", f"--jobs={settings.jobs}", *settings.arguments], cwd=source)
        return _collect(container, settings.folder, destination)


def _unpack_command(tarball: str, folder: str) -> list[str]:
    script = 'mkdir --parents "$2" && tar --extract --no-same-owner --strip-components=1 -f "$1" -C "$2"'
    return ["sh", "-c", script, "sh", tarball, folder]


def _collect(machine: Machine, folder: str, destination: Path) -> Path:
    listing = machine.run(["find", folder, "-maxdepth", "1", "-name", "*.changes", "-printf", "%f"])
    destination.mkdir(parents=True, exist_ok=True)
    changes = destination / listing.output
    machine.get(f"{folder}/{changes.name}", changes)
    for entry in Changes(changes.read_bytes())["Files"]:
        name = Path(entry["name"]).name
        machine.get(f"{folder}/{name}", destination / name)
    return changes


def _build_failure(name: str, log: Path) -> GdbproofError:
    with log.open(encoding="utf-8", errors="replace") as lines:
        errors = list(islice((line.rstrip()[:300] for line in lines if _ERROR_LINE.search(line)), 8))
    message = "\n".join([f"the packages of {name} did not build:", *errors])
    if any(finding.cause in ("build-oom", "disk-full") for finding in explain_file(log)):
        hint = "the machine is at fault, not the source: free disk or memory, or pass a lower --jobs"
        return NotReady(message, hint=hint, log=log)
    return BuildFailed(message, hint="the log has the whole build; mend the first error in it", log=log)
