"""Describing and making images. A tag is a digest of the image's inputs, so it is known without an engine.

The calendar month is one of those inputs. What must be as new as the archive gets an `upgraded` layer on top.
"""

import os
import re
import shlex
import tarfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2

from gdbproof.cache import digest
from gdbproof.containers import apt
from gdbproof.engine import Container, ContainerOptions
from gdbproof.engine.discovery import require_cpu
from gdbproof.engine.inventory import Edition, Inventory
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support import background, localtools, progress
from gdbproof.support.archive import Archive, without_login
from gdbproof.support.files import DATA, sha256
from gdbproof.support.logs import errors_in_log
from gdbproof.support.machine import Files
from gdbproof.workspace import Workspace


@cache
def this_month() -> str:
    """One run keeps one month, though it may pass midnight."""
    return _today()[:7]


def _today() -> str:
    return datetime.now(UTC).date().isoformat()


@dataclass(frozen=True)
class BaseImage:
    """A minimal Debian, made by mmdebstrap."""

    platform: Platform
    archive: Archive

    @property
    def inputs(self) -> dict[str, str]:
        return {
            "platform": self.platform.key,
            "mirror": without_login(self.archive.mirror or ""),
            "expired": str(self.archive.allow_expired),
            "month": this_month(),
        }

    @property
    def tag(self) -> str:
        return f"localhost/gdbproof-{self.platform.suite}:{digest(self.inputs)}"

    @property
    def title(self) -> str:
        return self.platform.suite

    @property
    def edition(self) -> Edition:
        return Edition(digest(self.inputs | {"month": ""}), this_month())


@dataclass(frozen=True)
class DerivedImage:
    name: str
    parent: "Image"
    dockerfile: str
    files: Files = field(default_factory=dict)
    network: bool = True
    detail: str = ""
    """Tells layers of one template apart."""
    edition: Edition | None = None
    """Set on a layer that its next edition replaces, such as one that follows the archive."""

    @cached_property
    def tag(self) -> str:
        inputs = {"Dockerfile": self.dockerfile} | {name: sha256(file) for name, file in self.files.items()}
        return f"localhost/gdbproof-{self.name}:{digest(inputs)}"

    @property
    def title(self) -> str:
        """Its layers, such as trixie/compilers/tools."""
        return f"{self.parent.title}/{self.detail or self.name}"


@dataclass(frozen=True)
class UserImage:
    """The user's own image, which the engine must have already."""

    tag: str

    @property
    def title(self) -> str:
        return self.tag


Image = BaseImage | DerivedImage | UserImage


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DATA / "dockerfiles"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quote"] = _quote
    return environment


def _quote(word: str) -> str:
    """One word of a RUN line. No quoting keeps a line break from ending the instruction."""
    if not word.isprintable():
        raise BadInput(f"{word!r} has a line break or a control character in it", hint="remove it")
    return shlex.quote(word)


def derive(
    name: str, parent: Image, *, files: Files | None = None, network: bool = True, **values: Any
) -> DerivedImage:
    """The image of dockerfiles/NAME.j2, on top of `parent`."""
    dockerfile = _templates().get_template(f"{name}.j2").render(parent=parent.tag, **values)
    detail = "+".join(values["packages"][:2]) if name == "packages" else values.get("add_on_suite")
    return DerivedImage(name, parent, dockerfile, files or {}, network, detail or "")


def platform_image(platform: Platform, archive: Archive) -> Image:
    """A minimal Debian whose apt sees all of the archive; every other image starts here."""
    image: Image = BaseImage(platform.base.native, archive)
    if archive.auth_conf():
        image = derive("logins", image, files=apt.LOGIN_HOOK, network=False)
    add_on_suite = platform.suite if platform != platform.base else None
    if files := apt.apt_files(add_on_suite, archive):
        secure = any("https://" in line for line in archive.source_lines())
        image = derive("archive", image, files=files, add_on_suite=add_on_suite, needs_certificates=secure)
    if archive.extra_packages:
        files = apt.repository_files(archive.extra_packages)
        image = derive("local-packages", image, files=files, network=False, repository="extra-packages")
    return image


def compilers_image(platform: Platform, archive: Archive) -> Image:
    """GCC, clang and ROCm's basic libraries: the layer that the toolchain and the testbed share."""
    return derive("compilers", platform_image(platform, archive))


def upgraded(workspace: Workspace, platform: Platform, image: Image) -> Image:
    """`image`, upgraded to the archive as it is now, as sbuild does. Its tag changes when the archive does.

    This reads the Release files, so it needs the network. The user's own image is left as it is.
    """
    if isinstance(image, UserImage):
        return image
    edition = _archive_edition(workspace, platform)
    return replace(derive("upgraded", image, indices=edition.version), edition=edition)


@cache
def _archive_edition(workspace: Workspace, platform: Platform) -> Edition:
    """Asked once in a run, so that all its steps agree."""
    lines = _base_sources(workspace, platform)
    if platform != platform.base:
        lines.append(f"deb {pool_mirror(workspace, platform)} {platform.suite} main")
    lines += [line for line in workspace.archive.source_lines() if line.startswith("deb ")]
    cpus = (platform.cpu, platform.native.cpu)
    try:
        indices = {without_login(line): apt.index_digest(line, *cpus) for line in lines}
    except NotReady:
        apt.require_suite(pool_mirror(workspace, platform), platform.suite)
        raise
    return Edition(digest(dict.fromkeys(indices, platform.key)), digest(indices))


@contextmanager
def apt_container(
    workspace: Workspace, tag: str, options: ContainerOptions | None = None
) -> Iterator[Container]:
    """A container with the network, whose apt can log in to the archive."""
    with workspace.engine.container(tag, replace(options or ContainerOptions(), network=True)) as container:
        if logins := workspace.archive.auth_conf():
            container.put("/", {apt.AUTH_CONF: f"{logins}\n".encode()})
        yield container


def ensure(workspace: Workspace, image: Image) -> str:
    """Pull or make the image, and those under it, unless the engine has it. Returns its tag."""
    engine = workspace.engine
    registry = workspace.image_cache if _is_reusable(image) else None
    if engine.image_id(image.tag):
        if registry:
            for each in _from_the_base_up(image):
                registry.offer(engine, each.tag, each.title)
        return image.tag
    if isinstance(image, UserImage):
        raise NotReady(
            f"the engine has no image {image.tag}",
            hint="pull or load it first, and name that engine with --engine",
        )
    if isinstance(image, DerivedImage):
        ensure(workspace, image.parent)
    else:
        require_cpu(engine, image.platform.cpu)
    with workspace.cache.lock(f"image-{image.tag.rpartition(':')[2]}", f"the image {image.title}"):
        if engine.image_id(image.tag):
            return image.tag
        if not (registry and registry.pull(engine, image.tag, image.title)):
            if isinstance(image, DerivedImage):
                _build(workspace, image, f"{background.log_prefix()}image-{image.name}")
            else:
                _import(workspace, image)
            if registry:
                registry.push(engine, image.tag, image.title)
    if image.edition:
        Inventory(engine).remove_other_editions(image.edition)
    return image.tag


def _from_the_base_up(image: Image) -> list[Image]:
    return [*_from_the_base_up(image.parent), image] if isinstance(image, DerivedImage) else [image]


def _is_reusable(image: Image) -> bool:
    """The tag of a user's image says nothing of its content, and the packages under test change each time."""
    return not any(
        isinstance(each, UserImage) or (isinstance(each, DerivedImage) and each.name == "debs")
        for each in _from_the_base_up(image)
    )


def made_meanwhile(
    workspace: Workspace, image: Image, *, shared: Image, then: Callable[[str], None] = lambda _: None
) -> AbstractContextManager[object]:
    """If the image is missing, make it in the background, and `then` use its tag.

    `shared` lies under it, and is made first, as the foreground would only wait for it. A failure in the
    background is left for a later step to meet and report.
    """
    if workspace.engine.image_id(image.tag):
        return nullcontext()
    ensure(workspace, shared)
    return background.meanwhile("background", lambda: then(ensure(workspace, image)))


def pool_mirror(workspace: Workspace, platform: Platform) -> str:
    """The address of the Debian mirror, with any login and without a final slash."""
    return next(word for word in _base_sources(workspace, platform)[0].split() if "://" in word).rstrip("/")


def _base_sources(workspace: Workspace, platform: Platform) -> list[str]:
    """The base image's sources.list, with any login. mmdebstrap's default is read from its tarball."""
    if mirror := workspace.archive.known_mirror():
        return [f"deb {mirror} {platform.base.suite} main"]
    image = BaseImage(platform.base.native, workspace.archive)
    with tarfile.open(_bootstrapped(workspace, image) / "base.tar") as base:
        sources = base.extractfile("./etc/apt/sources.list")
        assert sources
        return [line for line in sources.read().decode().splitlines() if line.startswith("deb ")]


# Podman 4.3 kills a build if the thread that started it ends (its issue 17918), and each copy through its API
# ends a thread. A ResidentContainer makes no such copy, but a user's image or another client may.
_RUNTIME_KILLED = "while running runtime: signal: killed"


def _build(workspace: Workspace, image: DerivedImage, log_name: str) -> None:
    context = {"Dockerfile": image.dockerfile.encode(), **image.files}
    labels = image.edition.labels(_today()) if image.edition else {}
    logins = workspace.archive.auth_conf()
    arguments = {apt.LOGIN_ARGUMENT: logins} if logins else {}
    with workspace.step(f"making the image {image.title}", log_name) as log:

        def build() -> bool:
            return workspace.engine.build_image(
                image.tag, context, network=image.network, watch=log.write, labels=labels, arguments=arguments
            )

        if not (build() or (_RUNTIME_KILLED in log.path.read_text(encoding="utf-8") and build())):
            if image.name == "archive" and image.detail:
                platform = workspace.platform(image.detail)
                apt.require_suite(pool_mirror(workspace, platform), platform.suite)
            raise _image_failure(f"the {image.name} image", log.path)


def _import(workspace: Workspace, image: BaseImage) -> None:
    folder = _bootstrapped(workspace, image)
    with progress.step(f"importing the image {image.title}"):
        labels = image.edition.labels((folder / "date").read_text())
        workspace.engine.import_image(folder / "base.tar", image.tag, labels)


def _bootstrapped(workspace: Workspace, image: BaseImage) -> Path:
    """The cache's folder with the image's base.tar and its date."""

    def bootstrap(folder: Path) -> None:
        tools = {"mmdebstrap": "mmdebstrap"} | ({"newuidmap": "uidmap"} if os.geteuid() != 0 else {})
        localtools.require(tools, "to make a base image")
        localtools.require_subordinate_ids()
        (folder / "date").write_text(_today())
        with workspace.step(f"bootstrapping {image.title}", "bootstrap") as log:
            if not apt.bootstrap(image.platform, image.archive, folder / "base.tar", log.write).ok:
                apt.require_suite(image.archive.known_mirror(), image.platform.suite)
                raise _image_failure(f"the base image of {image.title}", log.path)

    return workspace.cache.get("base", f"base image of {image.title}", image.inputs, bootstrap)


_APT_CURES = {
    "is expired": "this archive is past its Valid-Until date: name another --mirror, or pass --allow-expired",
    "not signed|NO_PUBKEY|Missing key": "give the repository's key with --extra-repository-key",
    "401 +Unauthorized": "check the login in the address of --mirror or --extra-repository",
    "dependencies|Unable to locate|no installation candidate": "this suite lacks a package that is needed: "
    "supply it with --extra-package or --extra-repository, or use another suite",
}


def _image_failure(what: str, log: Path) -> NotReady:
    errors = errors_in_log(log)
    cures = (cure for symptom, cure in _APT_CURES.items() if re.search(symptom, errors))
    fallback = "check the suite's name, the network and the disk; --mirror chooses another Debian mirror"
    return NotReady(f"could not make {what}:\n{errors}", hint=next(cures, fallback), log=log)
