"""Building as sbuild does: a tree gives a source package, and that gives the binary packages.

Both steps run in a fresh container with only the declared build dependencies and no network, and are cached
by their inputs. A release build is a clean one, but for ccache. A quick one also reuses autoconf's cache and
its last tree.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from debian.deb822 import Deb822

from gdbproof.build import quick
from gdbproof.build.plan import Profile
from gdbproof.build.toolchain import job_count
from gdbproof.build.tree import CCACHE_ENVIRONMENT
from gdbproof.containers import images
from gdbproof.containers.apt import repository_files
from gdbproof.deb import kept, packing
from gdbproof.deb.kept import FOLDER
from gdbproof.deb.session import BuildSession, build_failure
from gdbproof.deb.source import SOURCE_CHANGES, SourcePackage, read_source_package, source_failure
from gdbproof.deb.tree import UNPACK_TREE, PackagingTree
from gdbproof.engine import ContainerOptions
from gdbproof.errors import BuildFailed, NotReady
from gdbproof.platform import Platform
from gdbproof.support import progress
from gdbproof.support.debfile import BUILD_DEPENDS, DEPENDS, related_packages, relations
from gdbproof.support.files import sha256
from gdbproof.support.logs import errors_in_log
from gdbproof.support.machine import Completed
from gdbproof.workspace import Workspace

_PATH = "/usr/lib/ccache:/usr/sbin:/usr/bin:/sbin:/bin"
# Debian's rules build GDB in two folders, and put the package's version in config.h. ccache's default mode
# compares the preprocessed source, so most objects survive both.
_CCACHE = {"PATH": _PATH, "CCACHE_NOHASHDIR": "1", **CCACHE_ENVIRONMENT}
_SECOND_BUILD = {"CCACHE_DIR": "/tmp/empty", "TZ": "EAST-14"}
_UNMET = re.compile(r"Depends: |Conflicts: |Breaks: |Problem parsing dependency|Unable to get build-dep")
_USER_VARIABLE = re.compile(r"DEB_BUILD_(OPTIONS|PROFILES)|DEB_[A-Z]+FLAGS_(SET|STRIP|APPEND|PREPEND)")


@dataclass(frozen=True)
class BuildSettings:
    """What dpkg-buildpackage is told: the profile, and the user's own DEB_* variables."""

    parts: str = "full"
    """The value of dpkg-buildpackage's --build."""
    env: Mapping[str, str] = field(default_factory=dict)
    quick: bool = False

    @property
    def build_profiles(self) -> list[str]:
        return self.env.get("DEB_BUILD_PROFILES", "").split()

    def for_cross_build(self, cpu: str) -> "BuildSettings":
        """As sbuild --host has them."""
        added = {"DEB_BUILD_OPTIONS": ["nocheck"], "DEB_BUILD_PROFILES": ["cross", "nocheck"]}
        env = {name: " ".join(dict.fromkeys(self.env.get(name, "").split() + added[name])) for name in added}
        site = {"CONFIG_SITE": f"/etc/dpkg-cross/cross-config.{cpu}"}
        return replace(self, parts="any", env={**self.env, **env, **site})


def profile_settings(profile: Profile, tree: PackagingTree) -> BuildSettings:
    users = {name: value for name, value in sorted(os.environ.items()) if _USER_VARIABLE.fullmatch(name)}
    if profile == "release":
        return BuildSettings("full", users)
    joined = {name: f"{words} {users.get(name, '')}".strip() for name, words in quick.PACKAGE_OPTIONS.items()}
    # gdb-source takes minutes to compress, and holds no GDB.
    parts = "binary" if _needs_arch_all(tree) else "any"
    return BuildSettings(parts, users | joined | quick.PACKAGE_COMPRESSION, quick=True)


def _needs_arch_all(tree: PackagingTree) -> bool:
    """Whether a package for one architecture depends on one of the tree's packages for all."""
    for_all = {each.get("Package") for each in tree.control[1:] if each.get("Architecture") == "all"}
    others = [each for each in tree.control[1:] if each.get("Package") not in for_all]
    return not others or any(for_all & related_packages(each, *DEPENDS) for each in others)


@dataclass(frozen=True)
class Builder:
    workspace: Workspace
    platform: Platform
    settings: BuildSettings
    jobs: int | None = None
    own_dependency: str | None = None
    """A build dependency that gdbproof builds. The others have a layer that does not wait for it."""
    own_packages: Sequence[Path] = ()
    """Its .deb files, once they are built."""

    @property
    def effective_settings(self) -> BuildSettings:
        return self.settings.for_cross_build(self.platform.cpu) if self.platform.cross_from else self.settings

    @property
    def tools_image(self) -> images.Image:
        """Today's suite with build-essential."""
        image = images.platform_image(self.platform, self.workspace.archive)
        image = images.derive("packages", image, packages=["build-essential", "ccache"])
        if self.settings.quick:
            image = images.derive("quick-tools", image)
        image = images.upgraded(self.workspace, self.platform, image)
        if self.platform.cross_from:
            image = images.derive("cross-compiler", image, platform=self.platform, quick=self.settings.quick)
        return image

    def image(self, control: Deb822) -> images.Image:
        """The tools, with the build dependencies of a debian/control or a .dsc."""
        image = self._with_build_dependencies(self.tools_image, control, but=self.own_dependency)
        if not self.own_packages:
            return image
        files = repository_files(self.own_packages)
        image = images.derive("local-packages", image, files=files, network=False, repository="build")
        return self._with_build_dependencies(image, control)

    def _with_build_dependencies(
        self, image: images.Image, control: Deb822, but: str | None = None
    ) -> images.Image:
        # Normalised, so that a tree and its .dsc share the image, whatever else changes in debian/control.
        names = (*BUILD_DEPENDS, *(name.replace("Depends", "Conflicts") for name in BUILD_DEPENDS))
        fields = {
            name: ", ".join(sorted(each for each, its in relations(control, name).items() if but not in its))
            for name in names
            if name in control
        }
        files = {"control": Deb822({"Source": "build-dependencies", **fields}).dump().encode()}
        profiles = self.effective_settings.build_profiles
        return images.derive(
            "build-dependencies", image, files=files, profiles=profiles, platform=self.platform
        )

    def ensure_image(self, control: Deb822) -> str:
        images.ensure(self.workspace, self.tools_image)
        try:
            return images.ensure(self.workspace, self.image(control))
        except NotReady as error:
            if not _UNMET.search(error.message):
                raise
            raise BuildFailed(
                f"a build dependency is unmet in {self.platform.suite}:\n" + error.message.partition("\n")[2],
                hint="mend Build-Depends, supply the package with --extra-package, or use another --suite",
                log=error.log,
            ) from error

    def source_package(self, tree: PackagingTree, tarballs: Mapping[str, Path]) -> SourcePackage:
        """Apply the patches, run `debian/rules clean`, and pack the result with dpkg-source."""
        if self.platform.cross_from:  # Every CPU gets the same one.
            return replace(self, platform=self.platform.native).source_package(tree, tarballs)
        folder = f"{tree.name}-{tree.version.upstream_version}"

        def make(entry: Path) -> None:
            if self.settings.quick and (earlier := packing.repackable(self.workspace.cache, inputs)):
                packing.repack(earlier, snapshot, entry)
                return
            title = f"making the source package of {tree.title}"
            with self._session(tree.control[0], title, f"source-{tree.name}") as session:
                session.machine.put(FOLDER, {"tree.tar": snapshot, "unpack-tree.sh": UNPACK_TREE, **tarballs})
                if not session.run("sh", "unpack-tree.sh", folder).ok:
                    raise source_failure(
                        "cannot unpack the orig tarball", errors_in_log(session.log.path), session.log.path
                    )
                packing.pack(session, tree, folder, entry)
                session.collect("*.dsc", entry)

        with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
            snapshot = Path(scratch, "tree.tar")
            inputs = tree.write_tar(snapshot, leave_out=self.workspace.out)
            inputs |= {name: sha256(path) for name, path in {"script": UNPACK_TREE, **tarballs}.items()}
            inputs |= self._inputs(tree.control[0])
            entry = self.workspace.cache.get(packing.CACHE_KIND, f"source of {tree.title}", inputs, make)
        packing.warn_of_local_changes(entry)
        return read_source_package(next(entry.glob("*.dsc")))

    def build(self, source: SourcePackage, *, again: bool = False) -> Path:
        """The .changes file of the build, in the cache.

        `again` gives a second build to compare with: in another folder and time zone, and reusing nothing.
        """
        # The folder's name stays the same across Debian revisions, as ccache needs.
        folder = "second-build" if again else f"{source.name}-{source.version.upstream_version}"
        title = f"packages of {source.title}{' for comparison' if again else ''}"
        log_name = f"{'rebuild' if again else 'build'}-{source.name}"

        inputs = self._inputs(source.fields)
        inputs |= {"source": source.digest, "parts": self.effective_settings.parts, "folder": folder}
        if self.settings.quick:
            inputs["scripts"] = quick.scripts_digest()
        volume = kept.volume_purpose(source, self.platform) if self.settings.quick and not again else None

        def make(entry: Path) -> None:
            with self._session(
                source.fields, f"building the {title}", log_name, compiles=True, volume=volume
            ) as session:
                if volume:
                    built = self._build_in_kept_tree(session, source, folder, kept.setup_of(source, inputs))
                else:
                    session.unpack(source, folder)
                    built = self._build_package(session, folder, again=again)
                if not built.ok:
                    raise build_failure(f"the {title} did not build", session.log.path)
                session.collect("*.changes", entry)
                if not (self.settings.quick or self.platform.cross_from):
                    _write_source_changes(session, source, f"{FOLDER}/{folder}", entry)
                if not (entry / source.dsc_name).exists():  # --dejagnu needs it after a binary build too.
                    session.collect("*.dsc", entry)

        cache = self.workspace.cache
        if entry := cache.find("packages", inputs):
            progress.say(f"the {title} are cached: nothing to compile")
        found = (entry or cache.get("packages", title, inputs, make)).glob("*.changes")
        return next(path for path in found if not path.name.endswith(SOURCE_CHANGES))

    def _build_in_kept_tree(
        self, session: BuildSession, source: SourcePackage, folder: str, setup: str
    ) -> Completed:
        tree = kept.KeptTree(session.machine, folder, setup)

        def attempt() -> Completed:
            tree.set_aside()
            session.unpack(source, folder)
            tree.begin()
            return self._build_package(session, folder, kept.HOOK)

        built = attempt()
        if tree.is_in_doubt(built):
            session.log.write("gdbproof: these rules may not suit a kept tree; building afresh\n")
            built = attempt()
        tree.keep(built)
        return built

    def _build_package(
        self, session: BuildSession, folder: str, *options: str, again: bool = False
    ) -> Completed:
        machine, env = session.machine, {**session.env, **(_SECOND_BUILD if again else {})}
        inside = f"{FOLDER}/{folder}"
        argv = ["dpkg-buildpackage", "--no-sign", "-sa", f"--build={self.effective_settings.parts}", *options]
        if self.platform.cross_from:
            argv.append(f"--host-arch={self.platform.cpu}")
        if self.settings.quick:
            env |= quick.prepare_package_build(machine, self.platform, inside, _PATH)
            argv.append("--changes-option=-DDistribution=UNRELEASED")  # dput and the archive refuse it.
        built = replace(session, env=env).run(*argv, f"--jobs={self.jobs or job_count(machine)}", cwd=inside)
        if built.ok and self.settings.quick:
            quick.save_autoconf_cache(machine, env["CCACHE_DIR"])
        return built

    def _inputs(self, control: Deb822) -> dict[str, str]:
        return {
            "platform": self.platform.key,
            "image": self.image(control).tag,
            **self.effective_settings.env,
        }

    @contextmanager
    def _session(
        self, control: Deb822, title: str, log_name: str, *, compiles: bool = False, volume: str | None = None
    ) -> Iterator[BuildSession]:
        """`volume` is the purpose of a volume to build in."""
        engine, tag = self.workspace.engine, self.ensure_image(control)
        volumes = {_CCACHE["CCACHE_DIR"]: engine.volume("ccache")}
        volumes |= {FOLDER: engine.volume(volume)} if volume else {}
        with (
            self.workspace.cache.lock(volume, f"the build {volume}") if volume else nullcontext(),
            engine.container(tag, ContainerOptions(volumes=volumes)) as container,
            self.workspace.step(title, log_name, compiles=compiles) as log,
        ):
            env = {"LC_ALL": "C.UTF-8", **_CCACHE, **self.effective_settings.env}
            yield BuildSession(container, log, env)


def _write_source_changes(session: BuildSession, source: SourcePackage, folder: str, entry: Path) -> None:
    """For a source-only upload, as sbuild --source-only-changes writes it."""
    name = source.dsc_name.removesuffix(".dsc") + SOURCE_CHANGES
    if not session.run("dpkg-genchanges", "--build=source", f"-O../{name}", cwd=folder).ok:
        raise build_failure(f"dpkg-genchanges fails for {source.title}", session.log.path)
    session.collect(name, entry)
