"""Describing and making images. A tag is a digest of the image's inputs, so it is known without an engine."""

import os
import re
import shlex
import tarfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import jinja2

from gdbproof.cache import digest
from gdbproof.containers import apt
from gdbproof.errors import BadInput, GdbproofError, NotReady
from gdbproof.platform import Platform
from gdbproof.support import localtools, progress
from gdbproof.support.archive import Archive
from gdbproof.support.files import DATA, sha256
from gdbproof.support.logs import errors_in_log
from gdbproof.support.machine import Completed, Files, LocalMachine
from gdbproof.workspace import Workspace

BOOTSTRAP_SECONDS = 1800


@dataclass(frozen=True)
class BaseImage:
    """A minimal Debian, made by mmdebstrap."""

    platform: Platform
    archive: Archive

    @property
    def inputs(self) -> dict[str, str]:
        archive = self.archive
        return {
            "platform": self.platform.key,
            "mirror": archive.mirror or "",
            "expired": str(archive.allow_expired),
        }

    @property
    def tag(self) -> str:
        return f"localhost/gdbproof-{self.platform.suite}:{digest(self.inputs)}"


@dataclass(frozen=True)
class DerivedImage:
    name: str
    parent: "Image"
    dockerfile: str
    files: Files = field(default_factory=dict)
    network: bool = True

    @cached_property
    def tag(self) -> str:
        inputs = {"Dockerfile": self.dockerfile} | {name: sha256(file) for name, file in self.files.items()}
        return f"localhost/gdbproof-{self.name}:{digest(inputs)}"


@dataclass(frozen=True)
class UserImage:
    """The user's own image, which the engine must have already."""

    tag: str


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
    name: str, parent: Image, *, files: Files | None = None, network: bool = True, **values: object
) -> Image:
    """The image of dockerfiles/NAME.j2, on top of `parent`."""
    dockerfile = _templates().get_template(f"{name}.j2").render(parent=parent.tag, **values)
    return DerivedImage(name, parent, dockerfile, files or {}, network)


def platform_image(platform: Platform, archive: Archive) -> Image:
    """A minimal Debian whose apt sees all of the archive; every other image starts here."""
    image: Image = BaseImage(platform.base, archive)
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


def ensure(workspace: Workspace, image: Image, *, log_prefix: str = "image") -> str:
    """Make the image, and those under it, unless the engine has it. Returns its tag."""
    engine = workspace.engine
    if engine.image_id(image.tag):
        return image.tag
    if isinstance(image, UserImage):
        raise NotReady(
            f"the engine has no image {image.tag}",
            hint="gdbproof never pulls: pull or load it first, and name that engine with --engine",
        )
    if isinstance(image, DerivedImage):
        ensure(workspace, image.parent, log_prefix=log_prefix)
    with workspace.cache.lock(f"image-{image.tag.rpartition(':')[2]}", image.tag):
        if engine.image_id(image.tag):
            return image.tag
        if isinstance(image, DerivedImage):
            _build(workspace, image, f"{log_prefix}-{image.name}")
        else:
            tarball = _base_tarball(workspace, image)
            with progress.step(f"importing {image.platform.suite}"):
                engine.import_image(tarball, image.tag)
    return image.tag


@contextmanager
def made_meanwhile(workspace: Workspace, image: Image) -> Iterator[None]:
    """Make the image in the background. A failure is left for a later `ensure` to meet and report."""

    def make() -> None:
        with suppress(GdbproofError, OSError):
            ensure(workspace, image, log_prefix="background-image")

    if workspace.engine.image_id(image.tag):
        yield
        return
    thread = threading.Thread(target=make, daemon=True)
    thread.start()
    try:
        yield
    except GdbproofError:  # The next run needs the image too. Only an interrupt abandons it.
        thread.join()
        raise
    thread.join()


def pool_mirror(workspace: Workspace, platform: Platform) -> str:
    """The address of the Debian mirror, without a final slash."""
    if mirror := workspace.archive.known_mirror():
        return mirror.rstrip("/")
    with tarfile.open(_base_tarball(workspace, BaseImage(platform.base, workspace.archive))) as base:
        sources = base.extractfile("./etc/apt/sources.list")
        assert sources
        return next(word for word in sources.read().decode().split() if "://" in word).rstrip("/")


def _build(workspace: Workspace, image: DerivedImage, log_name: str) -> None:
    context = {"Dockerfile": image.dockerfile.encode(), **image.files}
    with workspace.step(f"making the {image.name} image", log_name) as log:
        if not workspace.engine.build_image(image.tag, context, network=image.network, watch=log.write):
            raise _image_failure(f"the {image.name} image", log.path)


def _base_tarball(workspace: Workspace, image: BaseImage) -> Path:
    def bootstrap(folder: Path) -> None:
        tools = {"mmdebstrap": "mmdebstrap"} | ({"newuidmap": "uidmap"} if os.geteuid() != 0 else {})
        localtools.require(tools, "to make a base image")
        with workspace.step(f"bootstrapping {image.platform.suite}", "bootstrap") as log:
            if not _mmdebstrap(image, folder / "base.tar", log.write).ok:
                raise _image_failure(f"the base image of {image.platform.suite}", log.path)

    return (
        workspace.cache.get("base", f"base image of {image.platform.suite}", image.inputs, bootstrap)
        / "base.tar"
    )


def _mmdebstrap(image: BaseImage, tarball: Path, watch: Callable[[str], None]) -> Completed:
    options = ['Acquire::Retries "3"', 'Acquire::http::Timeout "60"', 'APT::Update::Error-Mode "any"']
    options.append('Acquire::Languages "none"')  # The packages' long descriptions take 33 MiB in an image.
    if image.archive.allow_expired:
        options.append('Acquire::Check-Valid-Until "false"')
    argv = ["mmdebstrap", "--variant=apt", "--verbose", *(f"--aptopt={option}" for option in options)]
    argv += [
        f"--architectures={image.platform.cpu}",
        "--dpkgopt=force-unsafe-io",
        "--",
        image.platform.suite,
        str(tarball),
    ]
    if mirror := image.archive.known_mirror():
        argv.append(mirror)
    return LocalMachine().run(argv, cwd="/", timeout=BOOTSTRAP_SECONDS, watch=watch)


_APT_CURES = {
    "is expired": "this archive is past its Valid-Until date: name another --mirror, or pass --allow-expired",
    "not signed|NO_PUBKEY|Missing key": "give the repository's key with --extra-repository-key",
    "dependencies|Unable to locate|no installation candidate": "this suite lacks a package that is needed: "
    "supply it with --extra-package or --extra-repository, or use another suite",
}


def _image_failure(what: str, log: Path) -> NotReady:
    errors = errors_in_log(log)
    cures = (cure for symptom, cure in _APT_CURES.items() if re.search(symptom, errors))
    fallback = "check the suite's name, the network and the disk; --mirror chooses another Debian mirror"
    return NotReady(f"could not make {what}:\n{errors}", hint=next(cures, fallback), log=log)
